"""Buttons in a terminal: text-menu.py LOG NAME... Each click, and each line that is typed, is a line of LOG."""
import os
import re
import sys
import time
import tty
import unicodedata

log, names = sys.argv[1], sys.argv[2:]
STYLES = ["[ %s ]", "%s ", "\x1b[7m %s \x1b[m", "<%s>", "\x1b[1;34m%s\x1b[m "]


def show(row, column, text):
    os.write(1, f"\x1b[{row};{column}H{text}".encode())


def record(line):
    with open(log, "a") as file:
        print(line, file=file)


def draw():
    cells, row, column = {}, 5, 3
    show(1, 1, "\x1b[2J\x1b[?25l\x1b[?1000;1006hChoose one")
    for name in names:
        wide = sum(2 if unicodedata.east_asian_width(sign) == "W" else 1 for sign in name)
        if column + wide + 4 > columns:
            row, column = row + 2, 3
        style = STYLES[(row - 5) // 2 % len(STYLES)]
        show(row, column, style % name)
        width = wide + len(re.sub(r"\x1b\[[\d;]*m|%s", "", style))
        cells.update({(column + at, row): name for at in range(width)})
        column += width + 2
    return cells


tty.setraw(0)
# The window is maximised as it opens.
while os.get_terminal_size().columns == 80:
    time.sleep(0.01)
columns = min(os.get_terminal_size().columns, 110)
cells, pending = draw(), b""
record("ready")
while True:
    pending += os.read(0, 1000)
    while found := re.match(rb"\x1b\[<\d+;(\d+);(\d+)([Mm])|([^\x1b\r]*)\r", pending):
        pending = pending[found.end() :]
        if found[3] == b"M":
            record(cells.get((int(found[1]), int(found[2])), "nothing"))
        elif found[4] is not None:
            # A typed line takes the place of the first name, and is shown.
            names[0] = found[4].decode()
            cells = draw()
            show(3, 1, "The first button has been renamed")
            record("typed " + names[0])
