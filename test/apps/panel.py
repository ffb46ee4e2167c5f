"""Controls of every kind with these names, which log each press on them: panel.py 3|4|qt LOG NAME..."""
import sys

toolkit, path, *names = sys.argv[1:]
COLUMNS = 4


def log(line):
    with open(path, "a") as file:
        print(line, file=file)


def qt():
    from PyQt5 import QtCore
    from PyQt5 import QtWidgets as Q

    class Watcher(QtCore.QObject):
        def eventFilter(self, widget, event):
            if event.type() == QtCore.QEvent.MouseButtonPress:
                log(widget.objectName())
                return True
            return False

    app = Q.QApplication([])
    window, watcher = Q.QWidget(windowTitle="Panel"), Watcher()
    grid = Q.QGridLayout(window)
    for at, name in enumerate(names):
        row, column = divmod(at, COLUMNS)
        if at % 5 < 3:
            widget = [Q.QPushButton, Q.QCheckBox, Q.QRadioButton][at % 5](name)
        else:
            widget = Q.QLineEdit() if at % 5 == 3 else Q.QComboBox()
            grid.addWidget(Q.QLabel(name + ":"), row, 2 * column)
        widget.setObjectName(name)
        widget.installEventFilter(watcher)
        grid.addWidget(widget, row, 2 * column + 1)
    window.show()
    log("ready")
    app.exec()


def gtk():
    import gi

    gi.require_version("Gtk", toolkit + ".0")
    from gi.repository import GLib, Gtk

    def pressed(gesture, _count, _x, _y, name):
        gesture.set_state(Gtk.EventSequenceState.CLAIMED)
        log(name)

    window, grid, gestures = Gtk.Window(title="Panel"), Gtk.Grid(row_spacing=4, column_spacing=8), []
    for at, name in enumerate(names):
        row, column = divmod(at, COLUMNS)
        if at % 5 < 3:
            widget = [Gtk.Button, Gtk.CheckButton, Gtk.ToggleButton][at % 5](label=name)
        else:
            widget = Gtk.Entry(width_chars=8) if at % 5 == 3 else Gtk.Entry(width_chars=8, text="12")
            grid.attach(Gtk.Label(label=name + ":", xalign=1), 2 * column, row, 1, 1)
        gesture = Gtk.GestureMultiPress(widget=widget) if toolkit == "3" else Gtk.GestureClick()
        gesture.set_propagation_phase(Gtk.PropagationPhase.CAPTURE)
        gesture.connect("pressed", pressed, name)
        gestures.append(gesture) if toolkit == "3" else widget.add_controller(gesture)
        grid.attach(widget, 2 * column + 1, row, 1, 1)
    window.add(grid) if toolkit == "3" else window.set_child(grid)
    window.show_all() if toolkit == "3" else window.present()
    log("ready")
    GLib.MainLoop().run()


qt() if toolkit == "qt" else gtk()
