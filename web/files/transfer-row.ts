import { formatSize } from "../../src/protocol/sizes.ts";
import { make, part } from "../elements.ts";
import { toast } from "../toast.ts";
import { type Progress, Refusal } from "./client.ts";

export interface Job {
  name: string;
  /** What to say when it is over. */
  success: string;
  run(progress: Progress): Promise<void>;
  /** What to do if the name is taken and the person agrees to replace that file. */
  replace?(): void;
}

/** Runs one upload or download, and shows its progress or why it failed. */
export async function showTransfer({ name, success, run, replace }: Job): Promise<void> {
  const cancelling = new AbortController();
  const action = (label: string, onclick: () => void): HTMLElement =>
    make("button", { className: "cancel", onclick }, label);
  const amount = make("small", {}, "Waiting");
  const bar = make("progress", { ariaLabel: name });
  const foot = make(
    "div",
    {},
    bar,
    action("Cancel", () => cancelling.abort()),
  );
  const row = make("li", { className: "row" }, make("span", { title: name }, name), amount, foot);
  part("transfers").append(row);
  try {
    await run({
      signal: cancelling.signal,
      report({ done, total }) {
        bar.value = done / Math.max(1, total);
        amount.textContent = `${formatSize(done)} of ${formatSize(total)}`;
      },
    });
    row.remove();
    toast(success);
  } catch (error) {
    if (cancelling.signal.aborted) return row.remove();
    const isTaken = error instanceof Refusal && error.code === "already_exists";
    const problem = isTaken ? "That name is taken." : (error as Error).message;
    amount.replaceChildren();
    foot.before(make("small", { className: "failure", role: "alert" }, problem));
    foot.replaceChildren(action("Dismiss", () => row.remove()));
    if (!isTaken || !replace) return;
    foot.append(
      action("Replace", () => {
        row.remove();
        replace();
      }),
    );
  }
}
