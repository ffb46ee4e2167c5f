"""A Qt form whose drop-down is almost as large as the screen: qt-wide.py FILE"""
import json
import sys
from pathlib import Path

from PyQt5 import QtWidgets as Q

app = Q.QApplication(sys.argv)
zone = Q.QComboBox()
zone.addItems(f"Zone {n}" for n in range(60))
extras = Q.QGroupBox("Extras", checkable=True, checked=False)
Q.QVBoxLayout(extras).addWidget(Q.QPlainTextEdit())
save = Q.QPushButton("Save")
save.clicked.connect(
    lambda: Path(sys.argv[1]).write_text(json.dumps({"Zone": zone.currentText(), "Extras": extras.isChecked()}))
)

window = Q.QMainWindow(windowTitle="Wide")
window.setCentralWidget(Q.QWidget())
form = Q.QFormLayout(window.centralWidget())
form.addRow("Zone", zone)
form.addRow(extras)
form.addRow(save)
window.showMaximized()
app.exec()
