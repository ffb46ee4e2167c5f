/** The parts of the untyped `x11` package that rdp-cli uses. Its requests are typed in wire.ts. */
declare module "x11" {
  import type { EventEmitter } from "node:events";
  import type { Duplex } from "node:stream";

  export interface Client extends EventEmitter {
    atoms: Record<string, number>;
    atom_names: Record<number, string>;
    AllocID(): number;
    require(name: string, done: (error: Error | null, extension: unknown) => void): void;
  }

  export interface Visual {
    class: number;
    red_mask: number;
    green_mask: number;
    blue_mask: number;
  }

  export interface Screen {
    root: number;
    root_depth: number;
    root_visual: number;
    pixel_width: number;
    pixel_height: number;
    depths: Record<number, Record<number, Visual>>;
  }

  export interface Display {
    client: Client;
    screen: Screen[];
    format: Record<number, { bits_per_pixel: number; scanline_pad: number }>;
    image_byte_order: number;
    min_keycode: number;
    max_keycode: number;
    resource_base: number;
    resource_mask: number;
  }

  export interface ClientOptions {
    stream: Duplex;
    display: string;
    auth: { name: string; data: string };
    disableBigRequests: boolean;
    bufferRequests: { maxSize: number; maxDelay: number; flushOnReply: boolean };
  }

  const x11: {
    createClient(options: ClientOptions, done: (error: Error | undefined, display: Display) => void): Client;
    keySyms: Record<string, { code: number }>;
  };
  export default x11;
}
