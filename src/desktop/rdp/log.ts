import { Changes } from "../../async/changes.ts";

/** Those whose debugging lines `Log` reads. */
export const LOGGERS = [
  "com.freerdp.channels.cliprdr.client",
  "com.freerdp.channels.drdynvc.client",
  "com.freerdp.core.connection",
  "com.freerdp.core.rdp",
  "com.winpr.sspi.NTLM",
];

const LONGEST_LINE = 2000;

/** What FreeRDP 2 or 3 has said of its connection. Its log is the only place where it does. */
export class Log {
  readonly changes = new Changes();
  hasClipboard = false;
  hasGraphicsPipeline = false;
  /** How many lists of the clipboard's formats the server has answered. */
  listsAnswered = 0;
  /** Whether NLA has sent its proof of the password, and has not yet been let in. */
  isProving = false;
  hasRefusedCertificate = false;
  /** FreeRDP's name for the first thing that went wrong, such as `ERRCONNECT_LOGON_FAILURE`. */
  fault: string | undefined;
  /** The server's own reason for ending the connection, such as `ERRINFO_LOGOFF_BY_USER`. */
  farewell: string | undefined;
  /** The last line that was neither routine nor for debugging. */
  complaint = "";

  /** Gives a listener for the text of one of FreeRDP's outputs. */
  reader(): (text: string) => void {
    let rest = "";
    return (text) => {
      const lines = (rest + text).split("\n");
      rest = lines.pop()?.slice(0, LONGEST_LINE) ?? "";
      for (const line of lines) this.#read(line.slice(0, LONGEST_LINE));
      this.changes.notify();
    };
  }

  #read(line: string): void {
    if (/MonitorReady|CB_MONITOR_READY/.test(line)) this.hasClipboard = true;
    if (/ServerFormatListResponse|recv.*CB_FORMAT_LIST_RESPONSE/.test(line)) this.listsAnswered++;
    if (/RDS::Graphics created new channel/.test(line)) this.hasGraphicsPipeline = true;
    if (/to NTLM_STATE_FINAL/.test(line)) this.isProving = true;
    if (/--> CONNECTION_STATE_MCS/.test(line)) this.isProving = false;
    if (/\[DEBUG\]/.test(line)) return;
    if (/certificate not trusted/i.test(line)) this.hasRefusedCertificate = true;
    this.fault ??= /ERRCONNECT_\w+/.exec(line)?.[0];
    this.farewell ??= /ERRINFO_(?!SUCCESS)\w+/.exec(line)?.[0];
    if (!/\[(INFO|WARN)\]|^\s/.test(line) && line)
      this.complaint = line.replace(/^.*?\] - /, "").slice(0, 200);
  }
}
