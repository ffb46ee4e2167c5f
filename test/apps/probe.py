"""Fills the screen, on X11 or Wayland, and writes down in FOLDER what it is given: probe.py FOLDER

Its text goes to `text` on Ctrl+S, and all else to `events`. SIGUSR1 shows or hides a dialog inside its window.
"""
import os
import signal
import sys

import gi

gi.require_version("Gtk", "3.0")
gi.require_version("Gdk", "3.0")
from gi.repository import Gdk, GLib, Gtk

folder = sys.argv[1]
STYLE = b"""
window { background: #f0f0f0; font-size: 16px }
#pad { background: linear-gradient(100deg, #d01020, #20c040 50%, #1030e0) }
#dialog { background: #304060; color: white }
"""


def log(*words):
    with open(f"{folder}/events", "a") as file:
        print(*words, file=file)


def held(event):
    masks = {"ctrl": Gdk.ModifierType.CONTROL_MASK, "shift": Gdk.ModifierType.SHIFT_MASK}
    return [name for name, mask in masks.items() if event.state & mask]


def on_pad(_pad, event):
    if event.type in (Gdk.EventType.BUTTON_PRESS, Gdk.EventType.BUTTON_RELEASE):
        verb = "press" if event.type == Gdk.EventType.BUTTON_PRESS else "release"
        log(verb, event.button.button, int(event.button.x), int(event.button.y), *held(event.button))
    elif event.type == Gdk.EventType.SCROLL:
        log("scroll", event.scroll.direction.value_nick)


def on_key(_window, event):
    name = Gdk.keyval_name(event.keyval)
    if held(event) == ["ctrl"] and name == "s":
        with open(f"{folder}/draft", "w", encoding="utf-8") as file:
            file.write(view.get_buffer().props.text)
        os.rename(f"{folder}/draft", f"{folder}/text")
    elif name == "F2":
        toggle_dialog()
    elif name in ("F5", "K") and "ctrl" in held(event):
        log("key", name, *held(event))


def toggle_dialog():
    dialog.set_visible(not dialog.get_visible())
    return True


def place(widget, x, y, width, height):
    widget.set_size_request(width, height)
    board.put(widget, x, y)
    return widget


settings = Gtk.Settings.get_default()
settings.props.gtk_cursor_blink = settings.props.gtk_enable_animations = False
styles = Gtk.CssProvider()
styles.load_from_data(STYLE)
Gtk.StyleContext.add_provider_for_screen(Gdk.Screen.get_default(), styles, 800)

window, board = Gtk.Window(title="Probe", decorated=False), Gtk.Fixed()
pad = place(Gtk.EventBox(name="pad"), 0, 0, 400, 200)
pad.add_events(Gdk.EventMask.SCROLL_MASK)
pad.connect("event", on_pad)
for at, label in enumerate(["Approve", "Reject"]):
    button = place(Gtk.Button(label=label, can_focus=False), 440 + 160 * at, 80, 140, 40)
    button.connect("clicked", lambda button: log("clicked", button.props.label))
view, scroller = Gtk.TextView(wrap_mode=Gtk.WrapMode.CHAR), Gtk.ScrolledWindow(overlay_scrolling=False)
scroller.add(view)
place(scroller, 0, 220, 780, 340)
overlay = Gtk.Overlay(child=board)
dialog = Gtk.Label(name="dialog", label="Delete everything?", no_show_all=True, margin_top=250, margin_start=200)
dialog.set_properties(halign=Gtk.Align.START, valign=Gtk.Align.START, width_request=400, height_request=200)
overlay.add_overlay(dialog)

window.add(overlay)
window.connect("key-press-event", on_key)
window.connect("focus-in-event", lambda *_: log("focused"))
window.connect_after("map-event", lambda *_: log("ready", type(Gdk.Display.get_default()).__name__))
GLib.unix_signal_add(GLib.PRIORITY_DEFAULT, signal.SIGUSR1, toggle_dialog)
window.fullscreen()
window.show_all()
view.grab_focus()
Gtk.main()
