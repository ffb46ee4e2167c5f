# The functions of the shell that owns one session's Xvfb, D-Bus and apps. It is sent to the standard
# input of /bin/sh, after `say` (see host/shell.ts), and keeps to POSIX and /proc.
#
# The shell leads a process group, sits in the session's folder, and marks what it starts with
# RDPCLI_OWNER. Each app leads a group of its own, since many a script ends with `kill 0`.
# The groups and the mark between them find every descendant again, and nothing else.
# Each app has a role such as app.1. (with the last dot), and a folder of that name.
#
# The first shell stays to tidy up. After a lost link a new one adopts the folder, whose files say the rest:
#   owner       the id of the session that may use it
#   group       the first shell's process group
#   note        what another session needs to take it over
#   attendants  the adopting shell, and subshells that wait for an app: a process id and a start time each
#   tenants     the same of processes with a window, which D-Bus may have started in an app's place
#   deadline    the host's uptime at which the watchdog, if there is one, ends it all

rdp_self=$$ rdp_groups=

rdp_survey() { # APPLICATION [PATH]
  command -v Xvfb >/dev/null && say xvfb yes
  say home "$HOME"
  case $1 in
    /*) rdp_found=$1 ;;
    */*) rdp_found=$PWD/${1#./} ;;
    *)
      rdp_found=
      rdp_rest=${2:-$PATH}:
      while [ -n "$rdp_rest" ] && ! { [ -f "$rdp_found" ] && [ -x "$rdp_found" ]; }; do
        rdp_found=${rdp_rest%%:*}/$1
        rdp_rest=${rdp_rest#*:}
      done
      ;;
  esac
  [ -e "$rdp_found" ] && say exists yes
  [ -f "$rdp_found" ] && [ -x "$rdp_found" ] || return
  say program "$rdp_found"
  say real "$(readlink -f "$rdp_found" 2>/dev/null)"
}

rdp_begin() { # SESSION COOKIE-FILE-AS-PRINTF-ESCAPES
  rdp_dir=$(mktemp -d /tmp/rdp-cli.XXXXXX 2>&1) || { say failure "$rdp_dir"; return; }
  rdp_group=$$
  trap rdp_orphaned EXIT
  trap : HUP PIPE
  rdp_home=$PWD
  cd "$rdp_dir" && mkdir -m 700 run && printf "$2" >Xauthority && chmod 600 Xauthority || return
  rdp_session=$1
  echo "$1" >owner && echo $$ >group || return
  say folder "$rdp_dir"
  say group "$rdp_group"
}

# For a new shell. The one before it may hang on a dead link for hours, so it is ended.
rdp_adopt() { # SESSION FOLDER GROUP [claim]
  rdp_session=$1 rdp_dir=$2 rdp_group=$3 rdp_home=$PWD
  # Anyone can make a folder of the same name once ours is gone.
  [ -O "$rdp_dir" ] && [ ! -h "$rdp_dir" ] && cd "$rdp_dir" || return
  [ -z "$4" ] || echo "$1" >owner
  rdp_is_ours && rdp_dismiss && rdp_attend
  rdp_inspect
} 2>/dev/null

rdp_is_ours() {
  read -r rdp_owner <"$rdp_dir/owner" && [ "$rdp_owner" = "$rdp_session" ]
} 2>/dev/null

rdp_inspect() {
  rdp_owner=
  rdp_is_ours || { say owner "$rdp_owner"; return; }
  say owner "$rdp_owner"
  say authority "$(od -An -v -tx1 Xauthority)"
  rdp_find display && say server yes
  for rdp_role in app.*; do
    [ -f "$rdp_role/pid" ] && read -r rdp_pid rdp_born <"$rdp_role/pid" || continue
    rdp_line=
    [ -f "$rdp_role/status" ] && read -r rdp_line <"$rdp_role/status"
    say "$rdp_role" "$rdp_pid ${rdp_line:--} $(cat "$rdp_role/about")"
  done
} 2>/dev/null

rdp_attend() {
  read -r rdp_pid rdp_line </proc/self/stat && rdp_enrol attendants "$rdp_pid"
} 2>/dev/null

rdp_enrol() { # LIST PID
  echo "$2 $(rdp_birth "$2")" >>"$rdp_dir/$1"
}

# Sets rdp_pids to those of a list that still run, and fails if there are none.
rdp_living() { # LIST
  rdp_pids=
  [ -f "$rdp_dir/$1" ] && while read -r rdp_pid rdp_born; do
    [ "$rdp_pid" != "$rdp_self" ] && [ -n "$rdp_born" ] && [ "$(rdp_birth "$rdp_pid")" = "$rdp_born" ] &&
      rdp_pids="$rdp_pids $rdp_pid"
  done <"$rdp_dir/$1"
  [ -n "$rdp_pids" ]
}

rdp_dismiss() {
  rdp_living attendants && kill -s KILL $rdp_pids
  true >"$rdp_dir/attendants"
}

# Moves the deadline to rdp_grace seconds from now. Unlike the date, the uptime is never set.
rdp_beat() {
  [ -n "$rdp_grace" ] && read -r rdp_now rdp_line </proc/uptime &&
    echo $((${rdp_now%.*} + 1 + rdp_grace)) >"$rdp_dir/deadline"
} 2>/dev/null

rdp_start_watchdog() {
  while [ -f "$rdp_dir/deadline" ]; do
    # The file is empty for a moment at each beat.
    read -r rdp_deadline <"$rdp_dir/deadline" && read -r rdp_now rdp_line </proc/uptime || { sleep 1; continue; }
    [ "$rdp_deadline" -gt "${rdp_now%.*}" ] || { rdp_end; exit; }
    sleep $((rdp_deadline - ${rdp_now%.*}))
  done >/dev/null 2>&1 &
}

# Each start reports through a FIFO of its own. In a used one, the last writer's close would read as a failure.
rdp_new_fifo() {
  rm -f ready && mkfifo ready
}

# Low numbers are left to the machine's own desktops, which choose theirs without asking.
rdp_start_display() { # SIZE OPTIONS NUMBER...
  [ -f "$rdp_dir/Xauthority" ] || return
  rdp_size=$1 rdp_options=$2
  shift 2
  for rdp_number; do
    [ -e "/tmp/.X$rdp_number-lock" ] || [ -e "/tmp/.X11-unix/X$rdp_number" ] && continue
    rdp_new_fifo
    RDPCLI_OWNER=$rdp_dir:display Xvfb ":$rdp_number" -screen 0 "${rdp_size}x24" -dpi 96 -s 0 -noreset \
      -nolisten tcp -auth "$rdp_dir/Xauthority" $rdp_options -displayfd 3 3>ready >display.log 2>&1 &
    if read -r rdp_line <ready; then
      echo "$rdp_number" >server
      rdp_use_display ":$rdp_number"
      say display "$rdp_number"
      return
    fi
  done
  say failure "$(tail -n 5 display.log)"
}

rdp_use_display() { # NAME
  [ -d "$rdp_dir" ] && echo "$1" >"$rdp_dir/display"
}

# sshd has put the cookie in the account's own file, and would leave it there.
rdp_use_forwarded_display() {
  rdp_use_display "$DISPLAY" && : >"$rdp_dir/forwarded"
  xauth remove "unix:${DISPLAY##*:}" "$DISPLAY" >/dev/null 2>&1
  rdp_file=${XAUTHORITY:-$HOME/.Xauthority}
  [ -f "$rdp_file" ] && [ ! -s "$rdp_file" ] && [ ! -h "$rdp_file" ] && rm -f "$rdp_file"
  say display "$DISPLAY"
}

# Points a subshell at our display and bus, and away from any desktop that the account has.
rdp_enter() { # ROLE
  read -r rdp_display <"$rdp_dir/display"
  unset WAYLAND_DISPLAY WAYLAND_SOCKET SESSION_MANAGER AT_SPI_BUS_ADDRESS XDG_CURRENT_DESKTOP XDG_SESSION_DESKTOP \
    DESKTOP_SESSION DESKTOP_STARTUP_ID XMODIFIERS GTK_IM_MODULE QT_IM_MODULE NO_AT_BRIDGE GTK_A11Y
  export RDPCLI_OWNER="$rdp_dir:$1" DISPLAY="$rdp_display" XAUTHORITY="$rdp_dir/Xauthority" \
    DBUS_SESSION_BUS_ADDRESS="unix:path=$rdp_dir/run/bus" XDG_RUNTIME_DIR="$rdp_dir/run" XDG_SESSION_TYPE=x11 \
    GDK_BACKEND=x11 QT_QPA_PLATFORM=xcb SDL_VIDEODRIVER=x11 MOZ_ENABLE_WAYLAND=0 GTK_USE_PORTAL=0 GVFS_DISABLE_FUSE=1 \
    QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1 ACCESSIBILITY_ENABLED=1 GNOME_ACCESSIBILITY=1
  # Logins often have no locale, and in the C locale apps drop every character beyond ASCII.
  case ${LC_ALL:-${LC_CTYPE:-$LANG}} in
    '' | C | POSIX) unset LC_ALL LC_CTYPE; export LANG=C.UTF-8 ;;
  esac
}

# On a host without dbus-daemon the address leads nowhere, which apps take as "no bus".
rdp_start_bus() {
  [ -S run/bus ] && return
  rdp_new_fifo
  (
    rdp_enter bus
    exec dbus-daemon --session --nofork --address="$DBUS_SESSION_BUS_ADDRESS" --print-address=3
  ) 3>ready >/dev/null 2>&1 &
  read -r rdp_line <ready
  # Qt joins an accessibility bus but starts none. On someone's desktop, ours would displace theirs.
  [ -f server ] || [ -f forwarded ] || return 0
  (
    rdp_enter bus
    exec dbus-send --session --print-reply --reply-timeout=2000 --dest=org.a11y.Bus /org/a11y/bus org.a11y.Bus.GetAddress
  ) >/dev/null 2>&1
}

# An app holds a kept profile by a link to its folder, which means nothing once the app is gone.
rdp_claim_profile() { # ROLE FOLDER
  rdp_line=$(umask 077 && mkdir -p "$1" "$2" 2>&1) || { say failure "$rdp_line"; return; }
  rdp_line=$(readlink "$2.lock") && rdp_is_over "$rdp_line" && rm -f "$2.lock"
  if ln -sn "$rdp_dir/$1" "$2.lock" 2>/dev/null; then ln -s "$2.lock" "$1/profile.lock"; else say taken yes; fi
}

rdp_is_over() { # the folder of any session's app
  [ ! -d "$1" ] || { [ -f "$1/pid" ] && (rdp_dir=${1%/*}; ! rdp_find "${1##*/}"); }
}

# Prints what tells a process from a later one with the same id: its start time.
rdp_birth() { # PID
  read -r rdp_line <"/proc/$1/stat" && set -- ${rdp_line##*) } && [ "$1" != Z ] && echo "${20}"
} 2>/dev/null

# The caller defines rdp_customize, which sets the app's folder and variables. Whoever waits for the app
# reads the FIFO `alive`, which ends when the status has been written.
rdp_launch() { # ROLE main|extra PROGRAM ARGUMENT...
  rdp_role=$1 rdp_kind=$2
  shift 2
  mkdir -p "$rdp_role/tmp" "$rdp_role/profile" && mkfifo "$rdp_role/alive" && rdp_new_fifo || return
  printf '%s %s' "$rdp_kind" "$1" >"$rdp_role/about"
  # A shell starts background jobs deaf to Ctrl+C, and a terminal would pass that on to its programs.
  case $1 in
    *=*) ;;
    *) /usr/bin/env --default-signal=INT true 2>/dev/null && set -- /usr/bin/env --default-signal=INT,QUIT "$@" ;;
  esac
  rdp_file=$(command -v setsid) && set -- "$rdp_file" "$@"
  {
    exec 8<>"$rdp_role/alive"
    (cd "$rdp_home"; rdp_enter "$rdp_role"; rdp_customize && exec "$@") 8>&- &
    rdp_app=$!
    echo $rdp_app >ready
    wait $rdp_app
    rdp_status=$?
    # Once the group is empty, its number may become a stranger's. Until then this heir lives.
    (while kill -s 0 -- "-$rdp_app"; do sleep 1; done) >/dev/null 2>&1 8>&- &
    rdp_enrol "$rdp_role/heir" $! 2>/dev/null
    echo $rdp_status >"$rdp_role/status"
  } 2>&1 | { tail -c 4096; : >"$rdp_role/logged"; } >"$rdp_role/log" 2>&1 &
  read -r rdp_pid <ready
  echo "$rdp_pid $(rdp_birth "$rdp_pid")" >"$rdp_role/pid"
  say pid "$rdp_pid"
}

# Opening the FIFO for writing too keeps the open from blocking when the app has already gone.
rdp_await_exit() { # ROLE
  [ -p "$rdp_dir/$1/alive" ] || return
  exec 8<>"$rdp_dir/$1/alive" 7<"$rdp_dir/$1/alive" 8>&-
  read -r rdp_line <&7
  [ -f "$rdp_dir/$1/status" ] && read -r rdp_line <"$rdp_dir/$1/status" && say status "$rdp_line"
}

# Sets rdp_pids to the processes whose role starts so, or of the whole session, and fails if there are none.
rdp_find() { # [ROLE]
  rdp_pids=
  for rdp_file in $(
    grep -lsF "RDPCLI_OWNER=$rdp_dir:$1" /proc/[0-9]*/environ
    [ -z "$1" ] && grep -ls -e ") [^Z] [0-9]* ${rdp_group:-$$} " -e ") [^Z] [0-9]* $$ " /proc/[0-9]*/stat
    for rdp_pid in $rdp_groups; do grep -ls ") [^Z] [0-9]* $rdp_pid " /proc/[0-9]*/stat; done
    # Chromium writes over its environment, mark and all.
    for rdp_file in "$rdp_dir/$1"*/pid; do
      [ -f "$rdp_file" ] && read -r rdp_pid rdp_born <"$rdp_file" && [ -n "$rdp_born" ] &&
        [ "$(rdp_birth "$rdp_pid")" = "$rdp_born" ] && echo "/proc/$rdp_pid/stat"
    done
  ); do
    rdp_file=${rdp_file%/*}
    [ -d "$rdp_file" ] && [ "$rdp_file" != "/proc/$rdp_self" ] && rdp_pids="$rdp_pids ${rdp_file#/proc/}"
  done
  [ -n "$rdp_pids" ]
}

# Repeats a command while it succeeds, for about two seconds at most.
rdp_outwait() { # COMMAND...
  rdp_beat
  rdp_tries=50
  while "$@"; do
    [ $((rdp_tries -= 1)) -gt 0 ] || return
    sleep 0.03 2>/dev/null || { sleep 1; rdp_tries=$((rdp_tries - 25)); }
  done
}

# Ends processes, by force if need be, and removes the sockets that they had no time to take out of /tmp.
rdp_kill() { # [ROLE]
  for rdp_file in "$rdp_dir/$1"*/pid; do
    rdp_file=${rdp_file#"$rdp_dir/"}
    { rdp_living "$rdp_file" || rdp_living "${rdp_file%/*}/heir"; } &&
      read -r rdp_pid rdp_born <"$rdp_dir/$rdp_file" && rdp_groups="$rdp_groups $rdp_pid"
  done
  rdp_find "$1" && rdp_kill_found "$1"
  rdp_groups=
} 2>/dev/null

rdp_kill_found() { # [ROLE]
  rdp_sockets=$(
    for rdp_pid in $rdp_pids; do echo "/proc/$rdp_pid/fd"; done | xargs ls -l |
      awk '/socket:\[/ { gsub(/[^0-9]/, "", $NF); own[$NF]; next } NF == 8 && $7 in own && $8 ~ /^\/tmp\// { print $8 }' - /proc/net/unix
  )
  kill $rdp_pids
  rdp_outwait rdp_find "$1"
  rdp_find "$1" && kill -s KILL $rdp_pids && rdp_outwait rdp_find "$1"
  for rdp_file in $rdp_sockets; do
    [ -S "$rdp_file" ] && ! grep -qF " $rdp_file" /proc/net/unix && rm -f "$rdp_file"
  done
}

rdp_last_words() { # ROLE
  rdp_kill "$1"
  rdp_outwait test ! -e "$1/logged"
  say output "$(tail -n 12 "$1/log")"
} 2>/dev/null

rdp_end() {
  trap - EXIT
  read -r rdp_self rdp_line </proc/self/stat
  # The number is only still our group's while its leader sits in our folder.
  [ "$rdp_group" = $$ ] || [ "/proc/$rdp_group/cwd" -ef "$rdp_dir" ] || rdp_group=
  rdp_dismiss
  rdp_kill
  # An X server that crashed has left its socket. A newer one of that name is someone else's.
  if [ -f "$rdp_dir/server" ] && read -r rdp_number <"$rdp_dir/server"; then
    [ "/tmp/.X11-unix/X$rdp_number" -nt "$rdp_dir/server" ] || rm -f "/tmp/.X11-unix/X$rdp_number"
  fi
  for rdp_link in "$rdp_dir"/app.*/profile.lock; do
    rdp_file=$(readlink "$rdp_link") && [ "$(readlink "$rdp_file")" = "${rdp_link%/*}" ] && rm -f "$rdp_file"
  done
  # Not `rm -r`: a document portal may have mounted the user's files in the runtime folder.
  find "$rdp_dir" -xdev -delete
  # Where there is no /proc, this is all that ends Xvfb.
  [ "$rdp_group" = $$ ] && trap '' TERM && kill 0
} 2>/dev/null

# The link or the broker is gone. An app that was in use may hold unsaved work, so it is left to run.
rdp_orphaned() {
  exec >/dev/null 2>&1
  if [ -n "$rdp_outlive_link" ]; then
    for rdp_role in app.*; do rdp_await_exit "$rdp_role"; done
    while sleep 2; rdp_living attendants || rdp_living tenants || rdp_find app.; do sleep 10; done
  fi
  rdp_end
}
