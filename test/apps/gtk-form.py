"""A form in GTK 3 or 4. Save writes what its handlers were told: gtk-form.py VERSION FILE [ROWS]"""
import json
import os
import sys

import gi

version, path = sys.argv[1:3]
gi.require_version("Gtk", version + ".0")
from gi.repository import GLib, Gtk

told = {}


def note(name, value):
    told[name] = value


def save(_):
    with open(path + ".new", "w") as file:
        json.dump(told, file)
    os.replace(file.name, path)


def add(parent, child):
    if version == "3":
        parent.add(child)
    elif isinstance(parent, Gtk.Box):
        parent.append(child)
    else:
        parent.set_child(child)
    return child


def field(label, widget, signal, read):
    # Nothing but its place ties the label to the field.
    row = add(form, Gtk.Box(spacing=8))
    add(row, Gtk.Label(label=label + ":", width_chars=10))
    add(row, widget).connect(signal, lambda *_: note(label, read(widget)))


window = Gtk.Window(title="Order")
columns = add(window, Gtk.Box(spacing=8))
form = add(columns, Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=8))

field("Customer", Gtk.Entry(text="Nobody"), "changed", Gtk.Entry.get_text)
field("PIN", Gtk.Entry(visibility=False, text="hunter2"), "changed", Gtk.Entry.get_text)
field("Quantity", Gtk.SpinButton.new_with_range(0, 500, 1), "value-changed", Gtk.SpinButton.get_value)
countries = ["Austria", "Belgium", "Chile"]
if version == "3":
    country = Gtk.ComboBoxText()
    for name in countries:
        country.append_text(name)
    country.set_active(0)
    field("Country", country, "changed", Gtk.ComboBoxText.get_active_text)
else:
    field("Country", Gtk.DropDown.new_from_strings(countries), "notify::selected", lambda box: countries[box.get_selected()])
add(form, Gtk.CheckButton(label="Urgent")).connect("toggled", lambda box: note("Urgent", box.get_active()))
add(form, Gtk.Entry(placeholder_text="Coupon"))
add(form, Gtk.Button(label="Save")).connect("clicked", save)

depots = add(add(columns, Gtk.ScrolledWindow(hexpand=True)), Gtk.Box(orientation=Gtk.Orientation.VERTICAL))
for n in range(1, 61):
    add(depots, Gtk.Button(label=f"Depot {n}")).connect("clicked", lambda _, n=n: note("Depot", n))

if len(sys.argv) > 3:
    store = Gtk.ListStore(str, str)
    for n in range(int(sys.argv[3])):
        store.insert_with_valuesv(-1, [0, 1], [f"Part {n + 1}", str(n % 7)])
    table = add(add(columns, Gtk.ScrolledWindow(hexpand=True)), Gtk.TreeView(model=store))
    for index, title in enumerate(["Part", "Left"]):
        column = Gtk.TreeViewColumn(title, Gtk.CellRendererText(), text=index)
        column.set_sizing(Gtk.TreeViewColumnSizing.FIXED)
        column.set_fixed_width(120)
        table.append_column(column)
    table.set_fixed_height_mode(True)
    table.connect("cursor-changed", lambda _: note("Row", table.get_cursor()[0][0] + 1))

loop = GLib.MainLoop()
window.connect("destroy", lambda _: loop.quit())
window.show_all() if version == "3" else window.present()
loop.run()
