import { formatSize } from "../../src/protocol/sizes.ts";
import type { Listing } from "../../src/viewer/wire/files.ts";
import { button, element, make, part } from "../elements.ts";
import { showPanel, showTab } from "../layout.ts";
import { toast } from "../toast.ts";
import type { FileClient } from "./client.ts";
import { showTransfer } from "./transfer-row.ts";

/** One folder of the file root: click to download or go in, drop to upload. */
export class FilePanel {
  readonly #client: FileClient;
  /** The names that lead from the root to the folder shown. */
  #trail: string[] = [];
  #next: string | undefined;
  #latestListing: Promise<Listing> | undefined;
  /** One at a time, since a browser opens only a few connections to a server. */
  #uploads: Promise<unknown> = Promise.resolve();

  constructor(client: FileClient) {
    this.#client = client;
    const chooser = element("chooser", HTMLInputElement);
    button("show-files", () => this.#open(this.#trail));
    button("refresh", () => this.#open(this.#trail));
    button("more", () => this.#open(this.#trail, this.#next));
    button("upload", () => chooser.click());
    chooser.addEventListener("change", () => {
      for (const file of chooser.files ?? []) this.#upload(file, this.#trail, false);
      chooser.value = "";
    });
    this.#wireDrop();
  }

  /** Left to the browser, a dropped file would take the page's place. */
  #wireDrop(): void {
    const isOffered = (): boolean => !part("show-files").hidden;
    const hint = (isShown: boolean): boolean => document.body.classList.toggle("dropping", isShown);
    addEventListener("dragover", (event) => {
      event.preventDefault();
      hint(isOffered() && Boolean(event.dataTransfer?.types.includes("Files")));
    });
    addEventListener("dragleave", () => hint(false));
    addEventListener("drop", (event) => {
      event.preventDefault();
      hint(false);
      const items = [...(event.dataTransfer?.items ?? [])].filter(({ kind }) => kind === "file");
      if (!isOffered() || items.length === 0) return;
      showPanel(true);
      showTab("files");
      this.#open(this.#trail);
      for (const item of items) {
        const file = item.getAsFile();
        if (item.webkitGetAsEntry()?.isDirectory)
          toast("Drop files, not folders. “rdp-cli files upload” takes a folder.");
        else if (file) this.#upload(file, this.#trail, false);
      }
    });
  }

  async #open(trail: string[], after?: string): Promise<void> {
    const listing = this.#client.list(pathOf(trail), after);
    this.#latestListing = listing;
    const page = await listing.catch((error: Error) => toast(error.message));
    if (listing !== this.#latestListing) return;
    // The folder on show may be gone.
    if (!page) return trail === this.#trail && trail.length > 0 ? this.#open([]) : undefined;

    this.#trail = trail;
    this.#next = page.next;
    part("more").hidden = page.next === undefined;
    const steps = ["File root", ...trail].map((name, depth) =>
      make("button", { className: "tool", onclick: () => this.#open(trail.slice(0, depth)) }, name),
    );
    part("trail").replaceChildren(...steps);
    if (after === undefined) part("entries").replaceChildren();
    part("entries").append(...page.entries.map((entry) => make("li", {}, this.#row(trail, entry))));
  }

  #row(trail: string[], { name, type, size, modifiedMs }: Listing["entries"][number]): HTMLElement {
    const inside = [...trail, name];
    const download = (): Promise<void> =>
      showTransfer({
        name,
        success: `Downloaded ${name}.`,
        run: (progress) => this.#client.download(pathOf(inside), progress),
      });
    // Only by trying is it known whether a link leads to a folder.
    const follow = (): Promise<void> =>
      this.#client.list(pathOf(inside)).then(() => this.#open(inside), download);
    const [detail, onclick] =
      type === "directory"
        ? ["Folder", () => this.#open(inside)]
        : type === "symlink"
          ? ["Link", follow]
          : [formatSize(size), download];
    const title = `${name}\n${new Date(modifiedMs).toLocaleString()}`;
    const className = type === "directory" ? "row folder" : "row";
    return make("button", { className, title, onclick }, make("span", {}, name), make("small", {}, detail));
  }

  #upload(file: File, trail: string[], overwrite: boolean): void {
    showTransfer({
      name: file.name,
      success: `Uploaded ${file.name}.`,
      replace: overwrite ? undefined : () => this.#upload(file, trail, true),
      run: async (progress) => {
        const upload = this.#uploads.then(() => {
          progress.signal.throwIfAborted();
          return this.#client.upload(file, pathOf([...trail, file.name]), overwrite, progress);
        });
        this.#uploads = upload.catch(() => {});
        await upload;
        this.#open(this.#trail);
      },
    });
  }
}

function pathOf(trail: string[]): string {
  return [".", ...trail].join("/");
}
