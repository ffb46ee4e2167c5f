"""Nine fields and three buttons, one every 60 pixels. Each button appends to a file: ticket-form.py FILE"""
import json
import sys

from PyQt5 import QtWidgets as Q

app = Q.QApplication(sys.argv)
window = Q.QWidget(windowTitle="Ticket")
fields = [Q.QLineEdit(window, accessibleName=f"Field {n}") for n in range(1, 10)]


def note(*words):
    with open(sys.argv[1], "a") as file:
        print(json.dumps(words), file=file)


def submit():
    answer = Q.QMessageBox.warning(window, "Conflict", "Someone else has this ticket.", Q.QMessageBox.Ok | Q.QMessageBox.Abort)
    note("answer", answer == Q.QMessageBox.Ok)


buttons = {
    "Save": lambda: note("save", *[field.text() for field in fields]),
    "Submit": submit,
    "Delete": lambda: note("delete"),
}
for row, widget in enumerate(fields + [Q.QPushButton(name, window, clicked=does) for name, does in buttons.items()]):
    widget.setGeometry(20, 20 + 60 * row, 400, 40)
window.show()
app.exec()
