/** What a flow may be. docs/limits.md states these. */
export const MAX_FILE_BYTES = 1024 * 1024;
export const MAX_FILES = 50;
/** As written, in a flow and those that it calls. */
export const MAX_STEPS = 10_000;
/** Of `if`, `foreach` and `call` within one another. */
export const MAX_NESTING = 10;
/** Of lists and maps within one another. */
export const MAX_DATA_DEPTH = 40;
export const MAX_MISTAKES = 200;
export const MAX_CSV_BYTES = 16 * 1024 * 1024;
export const MAX_ROWS = 100_000;
/** As many as a spreadsheet has. */
export const MAX_COLUMNS = 16_384;
/** Rows times columns, since a short row is filled up to the header's width. */
export const MAX_CELLS = 4_000_000;
export const MAX_KEY_LENGTH = 200;
/** Steps and rows that one run may go through. */
export const MAX_RUN_STEPS = 1_000_000;
/** Beyond this the fault is hardly in the rows, and each may leave a person one more to look up. */
export const MAX_FAILURES_IN_A_ROW = 10;
export const MAX_DIALOGS_PER_STEP = 10;
export const MAX_SCREENSHOT_BYTES = 512 * 1024 * 1024;
