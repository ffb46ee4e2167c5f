# Says which X sockets there are, and what is in the authority files that this account can read.

say machine "$(uname -n)"
for rdp_file in /tmp/.X11-unix/X*; do
  # A server that crashed has left its socket, with nobody behind it.
  [ -S "$rdp_file" ] && grep -q " $rdp_file\$" /proc/net/unix || continue
  rdp_line=foreign
  [ -O "$rdp_file" ] || [ -n "$(find "$rdp_file" -user 0)" ] && rdp_line=trusted
  say "socket.${rdp_file##*/X}" "$rdp_line"
done 2>/dev/null

rdp_count=0
rdp_uid=$(id -u)
{
  printf '%s\n' "$XAUTHORITY" "$HOME/.Xauthority" "/run/user/$rdp_uid/gdm/Xauthority" \
    "/run/user/$rdp_uid"/.mutter-Xwaylandauth.* "/run/user/$rdp_uid"/xauth_* /tmp/xauth_*
  # What the account's own programs use, and what X servers were started with.
  cat /proc/[0-9]*/environ | tr '\0' '\n' | sed -n 's/^XAUTHORITY=//p'
  cat /proc/[0-9]*/cmdline | tr '\0' '\n' | sed -n '/^-auth$/{n;p;}'
} 2>/dev/null | awk '/^\// && !/^\/tmp\/rdp-cli\./ && !seen[$0]++' | while IFS= read -r rdp_file; do
  [ -f "$rdp_file" ] && [ -r "$rdp_file" ] && [ $((rdp_count += 1)) -le 64 ] &&
    say "file.$rdp_count" "$(od -An -v -tx1 -N 65536 "$rdp_file"):$rdp_file"
done
