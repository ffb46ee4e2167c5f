import sftp from "ssh2/lib/protocol/SFTP.js";

/** The start of a server's first packet: a length under 64 KiB, the type VERSION, and 3. */
const VERSION_PACKET = /\0\0..\cB\0\0\0\cC/s;
const PATTERN_BYTES = 9;

const { prototype } = sftp.SFTP;
const { push } = prototype;
const skipped = new WeakMap<object, Buffer>();

// sshd starts sftp-server through the login shell, so what the account's start-up files print comes first.
// ssh2 would read that as a packet, and hands out the channel too late for anything but this.
prototype.push = function (data: Buffer | null): void {
  const bytes = Buffer.concat([skipped.get(this) ?? Buffer.alloc(0), data ?? Buffer.alloc(0)]);
  const start = data ? bytes.toString("latin1").search(VERSION_PACKET) : 0;
  if (start < 0) return void skipped.set(this, bytes.subarray(-PATTERN_BYTES));
  this.push = push;
  this.push(data && bytes.subarray(start));
};
