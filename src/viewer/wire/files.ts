// The file panel's requests, which carry the secret as a bearer token. A failure is `{ code, message }`.

/** `GET /files?path=&after=` */
export interface Listing {
  entries: { name: string; type: string; size: number; modifiedMs: number }[];
  /** The `after` of the next page. */
  next?: string;
}

/** `POST /parcels` makes every check and gives an id. The bytes then go by `/parcels/ID/bytes`. */
export type Order =
  | { direction: "download"; path: string }
  | { direction: "upload"; path: string; size: number; modifiedMs: number; overwrite: boolean };

/** `GET /parcels/ID`. `DELETE` cancels. */
export interface ParcelState {
  id: string;
  state: "running" | "completed" | "failed";
  done: number;
  total: number;
  problem?: string;
}
