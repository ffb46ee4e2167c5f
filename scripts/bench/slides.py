"""Fills its window with a picture on request: slides.py SOCKET PICTURE...

A line with a number shows that picture, and `play` shows them all in turn at 30 a second. The answer comes when the
X server has drawn it."""
import sys

from PyQt5 import QtCore, QtGui, QtNetwork, QtWidgets

app = QtWidgets.QApplication(sys.argv)
pictures = [QtGui.QPixmap(path) for path in sys.argv[2:]]
window = QtWidgets.QLabel(windowTitle="Slides")
shown = 0


def show(index):
    global shown
    shown = index % len(pictures)
    window.setPixmap(pictures[shown])
    window.repaint()
    QtGui.QCursor.pos()  # A round trip, behind the drawing.


def obey(client):
    wish = bytes(client.readLine()).decode().strip()
    film.stop()
    film.start() if wish == "play" else show(int(wish))
    client.write(b"done\n")
    client.flush()


def accept():
    client = server.nextPendingConnection()
    client.readyRead.connect(lambda: obey(client))


film = QtCore.QTimer(interval=33, timeout=lambda: show(shown + 1))
server = QtNetwork.QLocalServer(newConnection=accept)
server.listen(sys.argv[1])
window.setPixmap(pictures[0])
window.setGeometry(pictures[0].rect())
window.show()
app.exec()
