import type { ClientChannel } from "ssh2";

/** The parts of an ssh2 channel that have no public setting. package.json pins the version for them. */
interface ChannelInternals {
  incoming: { window: number };
  outgoing: { id: number; state: string };
  _client: { _protocol: { channelWindowAdjust(id: number, bytes: number): void } };
}

const WINDOW_BYTES = 64 * 1024 * 1024;

/** ssh2 lets the server send 2 MiB and then wait, which would cost a screen of pixels several round trips. */
export function widenWindow(channel: ClientChannel): void {
  const { incoming, outgoing, _client } = channel as unknown as ChannelInternals;
  const topUp = (): void => {
    if (incoming.window > WINDOW_BYTES / 2 || outgoing.state !== "open") return;
    _client._protocol.channelWindowAdjust(outgoing.id, WINDOW_BYTES - incoming.window);
    incoming.window = WINDOW_BYTES;
  };
  topUp();
  channel.on("data", topUp);
}
