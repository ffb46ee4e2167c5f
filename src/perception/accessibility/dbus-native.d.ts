/** The wire format from `dbus-native`. Its connection is not used, since it logs in with this machine's user id. */
declare module "dbus-native/lib/message.js" {
  import type { Readable } from "node:stream";

  export interface Message {
    serial: number;
    type?: number;
    flags?: number;
    destination?: string;
    path?: string;
    interface?: string;
    member?: string;
    signature?: string;
    body?: unknown[];
    replySerial?: number;
    errorName?: string;
  }

  const wire: {
    marshall(message: Message): Buffer;
    unmarshalMessages(
      stream: Readable,
      onMessage: (message: Message) => void,
      options: { variants: "plain"; maxMessageSize: number },
      onError: (error: Error) => void,
    ): void;
  };
  export default wire;
}
