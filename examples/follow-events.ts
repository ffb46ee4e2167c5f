// Says what happens in a session, until it is disconnected.
//   node examples/follow-events.ts s_7k2m9q
import { attach } from "rdp-cli";

const session = await attach(process.argv[2]);

for await (const event of session.events()) {
  if (event.type === "link") console.log(`The session is ${event.state}.`);
  if (event.type === "control") console.log(`Control: ${event.control}.`);
  if (event.type === "window") console.log(`Window ${event.change}: ${event.window.title}`);
  if (event.type === "transfer") console.log(`${event.transfer.remotePath}: ${event.transfer.state}`);
}
