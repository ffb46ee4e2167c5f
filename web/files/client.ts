import type { Listing, Order, ParcelState } from "../../src/viewer/wire/files.ts";

const POLL_MS = 200;

/** The server's reason, with its code. */
export class Refusal extends Error {
  readonly code: string;

  constructor({ code, message }: { code: string; message: string }) {
    super(message);
    this.code = code;
  }
}

export interface Progress {
  signal: AbortSignal;
  report(state: ParcelState): void;
}

/** The file root, over HTTP. */
export class FileClient {
  readonly #secret: string;

  constructor(secret: string) {
    this.#secret = secret;
  }

  list(path: string, after?: string): Promise<Listing> {
    return this.#request("GET", `/files?${new URLSearchParams({ path, ...(after && { after }) })}`);
  }

  async upload(file: File, path: string, overwrite: boolean, progress: Progress): Promise<void> {
    const { id } = await this.#order({
      direction: "upload",
      path,
      size: file.size,
      modifiedMs: Math.max(0, file.lastModified),
      overwrite,
    });
    const url = `/parcels/${id}`;
    const sent = this.#request("PUT", `${url}/bytes`, file, "application/octet-stream");
    // The parcel's state says why better than a broken request can.
    await this.#follow(
      url,
      progress,
      sent.catch(() => this.#request("DELETE", url)),
    );
  }

  async download(path: string, progress: Progress): Promise<void> {
    const { id } = await this.#order({ direction: "download", path });
    Object.assign(document.createElement("a"), { href: `/parcels/${id}/bytes`, download: "" }).click();
    await this.#follow(`/parcels/${id}`, progress);
  }

  #order(order: Order): Promise<ParcelState> {
    return this.#request("POST", "/parcels", JSON.stringify(order));
  }

  /** Only the server knows how much has reached the host. Once `over` settles, there is no need to wait. */
  async #follow(url: string, { signal, report }: Progress, over?: Promise<unknown>): Promise<void> {
    for (;;) {
      await new Promise((resolve) => {
        setTimeout(resolve, POLL_MS);
        over?.then(resolve, resolve);
      });
      const parcel = await this.#request<ParcelState>(signal.aborted ? "DELETE" : "GET", url);
      report(parcel);
      if (parcel.state === "completed") return;
      if (parcel.state === "failed") throw new Error(parcel.problem);
    }
  }

  async #request<T>(method: string, url: string, body?: BodyInit, type = "application/json"): Promise<T> {
    const headers = { authorization: `Bearer ${this.#secret}`, ...(body && { "content-type": type }) };
    const response = await fetch(url, { method, headers, body }).catch(() => {
      throw new Error("rdp-cli is out of reach.");
    });
    if (!response.ok) throw new Refusal(await response.json());
    return response.json();
  }
}
