"""An order form in Qt. Save writes what its handlers were told to the file that is named: qt-form.py FILE [ROWS]"""
import json
import os
import sys

from PyQt5 import QtCore, QtGui
from PyQt5 import QtWidgets as Q

app = Q.QApplication(sys.argv)
told = {}


def note(name, value):
    told[name] = value


def save():
    with open(sys.argv[1] + ".new", "w") as file:
        json.dump(told, file)
    os.replace(file.name, sys.argv[1])


def line(form, label, mask=None):
    field = Q.QLineEdit()
    if mask:
        field.setInputMask(mask)
    field.editingFinished.connect(lambda: note(label, field.text()))
    form.addRow(label + ":", field)
    return field


def button(label, action):
    made = Q.QPushButton(label)
    made.clicked.connect(action)
    return made


class Stock(QtCore.QAbstractTableModel):
    def rowCount(self, parent=None):
        return int(sys.argv[2]) if len(sys.argv) > 2 else 3

    def columnCount(self, parent=None):
        return 2

    def data(self, index, role):
        if role == QtCore.Qt.DisplayRole:
            return [f"Part {index.row() + 1}", str(index.row() % 7)][index.column()]

    def headerData(self, section, orientation, role):
        if role == QtCore.Qt.DisplayRole:
            return ["Part", "Left"][section] if orientation == QtCore.Qt.Horizontal else str(section + 1)


form = Q.QFormLayout()
line(form, "Customer").setText("Nobody")
line(form, "Phone", "(999) 999-9999;_")
line(form, "Code").setMaxLength(4)
line(form, "PIN").setEchoMode(Q.QLineEdit.Password)

due = Q.QDateEdit(QtCore.QDate(2020, 1, 31))
due.setDisplayFormat("dd.MM.yyyy")
due.editingFinished.connect(lambda: note("Due", due.date().toString("yyyy-MM-dd")))
form.addRow("Due:", due)

pickup = Q.QDateTimeEdit(QtCore.QDateTime(2020, 5, 3, 9, 5))
pickup.setDisplayFormat("d MMM yyyy h:mm AP")
pickup.editingFinished.connect(lambda: note("Pickup", pickup.dateTime().toString("yyyy-MM-dd HH:mm")))
form.addRow("Pickup:", pickup)

quantity = Q.QSpinBox(maximum=500, suffix=" pcs", keyboardTracking=False)
quantity.valueChanged.connect(lambda value: note("Quantity", value))
form.addRow("Quantity:", quantity)

price = Q.QDoubleSpinBox(maximum=9999, prefix="$", keyboardTracking=False)
price.valueChanged.connect(lambda value: note("Price", value))
form.addRow("Price:", price)

discount = Q.QSlider(QtCore.Qt.Horizontal, maximum=50)
discount.valueChanged.connect(lambda value: note("Discount", value))
form.addRow("Discount:", discount)

country = Q.QComboBox()
country.addItems(["Austria", "Belgium", "Chile"] + [f"Zone {n}" for n in range(1, 61)])
country.activated[str].connect(lambda text: note("Country", text))
form.addRow("Country:", country)

urgent = Q.QCheckBox("Urgent")
urgent.clicked.connect(lambda on: note("Urgent", on))
form.addRow(urgent)

notes = Q.QPlainTextEdit()
notes.textChanged.connect(lambda: note("Notes", notes.toPlainText()))
form.addRow("Notes:", notes)

for title in ["Billing", "Shipping"]:
    group = Q.QGroupBox(title)
    Q.QHBoxLayout(group).addWidget(button("Clear", lambda _, title=title: note("Cleared", title)))
    form.addRow(group)

refund = button("Refund", lambda: note("Refund", True))
refund.setEnabled(False)
form.addRow(button("Save", save), refund)

table = Q.QTableView()
table.setAccessibleName("Stock")
table.setModel(Stock())
table.clicked.connect(lambda index: note("Cell", [index.row() + 1, index.column() + 1]))

depots = Q.QWidget()
column = Q.QVBoxLayout(depots)
for n in range(1, 41):
    column.addWidget(button(f"Depot {n}", lambda _, n=n: note("Depot", n)))
scroller = Q.QScrollArea()
scroller.setWidget(depots)

window = Q.QMainWindow(windowTitle="Order")
window.setCentralWidget(Q.QWidget())
row = Q.QHBoxLayout(window.centralWidget())
row.addLayout(form)
row.addWidget(table)
row.addWidget(scroller)

order = window.menuBar().addMenu("&Order")
order.addAction("&Save", save, QtGui.QKeySequence.Save)
order.addAction("Delete…", lambda: note("Delete", Q.QMessageBox.question(window, "Delete", "Really?") == Q.QMessageBox.Yes))
send = order.addMenu("Send &by")
for way in ["Post", "Courier"]:
    send.addAction(way, lambda way=way: note("Send", way))
order.addAction("Archive").setEnabled(False)

window.show()
app.exec()
