"""Writes Mutter's screen to FILE as rows of RGB, by a screen cast of its own: mutter-camera.py FILE"""
import subprocess
import sys

from gi.repository import Gio, GLib

NAME = "org.gnome.Mutter.ScreenCast"
bus, loop = Gio.bus_get_sync(Gio.BusType.SESSION), GLib.MainLoop()


def call(path, interface, method, arguments=None):
    return bus.call_sync(NAME, path, interface, method, arguments, None, Gio.DBusCallFlags.NONE, -1).unpack()


def on_stream(*signal):
    (node,) = signal[5].unpack()
    source = f"pipewiresrc path={node} num-buffers=1 ! videoconvert ! video/x-raw,format=RGB ! filesink"
    subprocess.run(["gst-launch-1.0", "--quiet", *source.split(), f"location={sys.argv[1]}"], check=False)
    loop.quit()


(session,) = call("/org/gnome/Mutter/ScreenCast", NAME, "CreateSession", GLib.Variant("(a{sv})", ({},)))
(stream,) = call(session, f"{NAME}.Session", "RecordMonitor", GLib.Variant("(sa{sv})", ("", {})))
bus.signal_subscribe(None, f"{NAME}.Stream", "PipeWireStreamAdded", stream, None, Gio.DBusSignalFlags.NONE, on_stream)
call(session, f"{NAME}.Session", "Start")
loop.run()
