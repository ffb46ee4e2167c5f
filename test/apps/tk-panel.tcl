# Widgets of Tk, which has no accessibility tree: tk-panel.tcl LOG NAME... Each one that is used is a line of LOG.
set names [lassign $argv log]
proc record {line} {
    set file [open $::log a]
    fconfigure $file -encoding utf-8
    puts $file $line
    close $file
}

wm title . Panel
. configure -menu [menu .bar]
.bar add cascade -label Actions -menu [menu .bar.actions -tearoff 0]
foreach item {{Empty the basket} {Empty all baskets}} {
    .bar.actions add command -label $item -command [list record $item]
}

set kinds {button ttk::button checkbutton ttk::radiobutton ttk::checkbutton}
set at 0
foreach name $names {
    set row [expr {$at / 7}]
    if {$at % 7 == 0} { pack [frame .row$row] -anchor w -padx 8 -pady 4 }
    set kind [lindex $kinds [expr {$row % [llength $kinds]}]]
    set widget [$kind .row$row.item[incr at] -text $name -command [list record $name]]
    if {$kind eq "ttk::radiobutton"} { $widget configure -value $at }
    pack $widget -side left -padx 4
}
tkwait visibility .
record ready
