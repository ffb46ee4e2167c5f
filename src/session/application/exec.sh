# Runs one program to its end, in a shell that has the functions of supervisor.sh and has called rdp_begin.

# Many scripts end their children with `kill 0`, which reaches this shell too.
trap : TERM

# Keeps a little over the first bytes of a stream and drains the rest. Unlike `head`, `cat` holds nothing back that
# would be lost if it were killed.
rdp_keep() { # BYTES NAME
  trap '' TERM XFSZ
  { (ulimit -f $(($1 / 512 + 1)) && exec cat >"$2"); exec cat >/dev/null; } <"$2.pipe"
}

rdp_execute() { # BYTES FOLDER MAKE-IT PROGRAM ARGUMENT...
  rdp_bytes=$1 rdp_folder=$2
  [ -f "$rdp_dir/owner" ] && mkfifo stdout.pipe stderr.pipe || return
  [ -z "$3" ] || (umask 077 && mkdir -p "$rdp_folder") || rdp_folder=$rdp_home
  cd "$rdp_folder" || { say lost yes; return; }
  say cwd "$PWD"
  rdp_survey "$4"
  [ -f "$rdp_found" ] && [ -x "$rdp_found" ] || return
  shift 4
  (cd "$rdp_dir" && rdp_keep "$rdp_bytes" stdout) >/dev/null &
  (cd "$rdp_dir" && rdp_keep "$rdp_bytes" stderr) >/dev/null &
  trap : TERM
  (export RDPCLI_OWNER="$rdp_dir:exec"; exec "$rdp_found" "$@" >"$rdp_dir/stdout.pipe" 2>"$rdp_dir/stderr.pipe")
  say status $?
} 2>/dev/null

# Ends whatever still runs, and says what was printed.
rdp_collect() {
  rdp_kill
  say stdout "$(base64 <stdout)"
  say stderr "$(base64 <stderr)"
} 2>/dev/null
