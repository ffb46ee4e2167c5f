// Adds a line to a local text file with gedit on another machine, and fetches the result.
//   rdp-cli profile save --name work --host HOST
//   node examples/edit-file.ts work report.txt result.txt
import { basename } from "node:path";
import { connect, type Screenshot } from "rdp-cli";

const [profile, source, result] = process.argv.slice(2);
if (!profile || !source || !result) throw new Error("Usage: edit-file.ts PROFILE SOURCE RESULT");
const path = basename(source);

// The session is disconnected when this scope ends, unless that would lose unsaved work.
await using session = await connect({
  profile,
  application: "gedit",
  appArgs: ["--standalone", path],
  upload: [source],
});

// Each input is a method of the look that it is based on, and gives the next look.
let view: Screenshot = await session.wait({ condition: "stable", screenshot: true });
view = await view.key({ keys: "ctrl+End Return" });
view = await view.linuxText({ text: "审核已完成。" });
await view.key({ keys: "ctrl+s", until: { condition: "file", path } });

const { localPath, bytesDone } = await session.filesDownload({ path, local: result, wait: true });
console.log(`Saved ${bytesDone} bytes as ${localPath}.`);
