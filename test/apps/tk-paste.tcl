# Writes what Ctrl+V would paste, or why it cannot, to a file: tk-paste.tcl FILE
bind . <<Paste>> {
    catch {selection get -selection CLIPBOARD -type UTF8_STRING} text
    set file [open [lindex $argv 0] w]
    fconfigure $file -encoding utf-8
    puts -nonewline $file $text
    close $file
    wm title . Pasted
}
tkwait visibility .
wm title . Ready
