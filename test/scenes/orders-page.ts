const CUSTOMERS = ["Acme", "Birch", "Cobalt", "Delta", "Elm", "Fjord", "Grove"];

const row = (n: number) => `
  <div class="row" id="row${n}">
    <input type="checkbox"><span class="name">Invoice ${1000 + n}</span>
    <span class="customer">${CUSTOMERS[n % CUSTOMERS.length]}</span>
    <span class="blank"></span><button class="delete">Delete</button>
  </div>`;

const STYLE = `
  body { margin: 0; font: 14px "DejaVu Sans"; color: #222; background: #fff; overflow: hidden }
  header { display: flex; gap: 24px; align-items: center; height: 44px; padding: 0 20px; background: #eef1f5 }
  #clock { margin-left: auto }
  a { color: #0b57d0; text-decoration: none }
  a:hover { color: #c5221f; text-decoration: underline }
  main { display: flex; gap: 30px; padding: 16px 20px }
  form { display: grid; gap: 14px; width: 380px; align-content: start; justify-items: start }
  input, textarea, select, button { font: inherit }
  #note, #text { width: 340px; padding: 6px }
  .action { width: 130px; height: 34px; border: 0; border-radius: 5px; color: #fff; background: #1a73e8 }
  .action:hover { background: #0d47a1; box-shadow: 0 1px 4px #0008 }
  .action:disabled { color: #999; background: #e4e4e4 }
  #outline { width: 130px; height: 34px; border: 1px solid #1a73e8; color: #1a73e8; background: #fff }
  #outline:hover { color: #fff; background: #1a73e8 }
  button:focus { outline: 2px solid #f90; outline-offset: 2px }
  #list { width: 640px; height: 416px; overflow-y: scroll; border: 1px solid #bbb }
  .row { display: flex; gap: 10px; align-items: center; height: 31px; padding: 0 8px; border-bottom: 1px solid #ddd }
  .row:hover { background: #e3edfd }
  .name { width: 110px } .customer { width: 70px } .blank { flex: 1; height: 20px }
  #spinner { width: 22px; height: 22px; border: 4px solid #ccc; border-top-color: #06c; border-radius: 50% }
  .turning { animation: turn 1s linear infinite }
  @keyframes turn { to { rotate: 1turn } }
  footer { display: flex; gap: 30px; align-items: center; padding: 0 20px }
  dialog { width: 380px; height: 150px; inset: 0; margin: auto; position: fixed }
  dialog::backdrop { background: #0006 }
  dialog.bare::backdrop { background: none }
  .toast { position: fixed; padding: 14px 24px; border-radius: 4px; color: #fff; background: #323232 }
  #corner { position: fixed; left: 0; bottom: 0; width: 12px; height: 12px; z-index: 9 }`;

/** An ordinary business page: a form, a list of like rows, and things that move by themselves. */
export const ORDERS = `<!doctype html><title>Orders</title><style>${STYLE}</style>
  <header>
    <b>Orders</b><a id="link" href="#">Open invoices</a><a id="archive" href="#">Archive</a>
    <span id="clock">12:00:00</span>
  </header>
  <main>
    <form onsubmit="return false" spellcheck="false" autocomplete="off">
      <input id="note" placeholder="Note">
      <textarea id="text" rows="6"></textarea>
      <label><input id="urgent" type="checkbox"> Urgent</label>
      <div>
        <label><input id="post" type="radio" name="by" checked> Post</label>
        <label><input id="mail" type="radio" name="by"> Mail</label>
      </div>
      <select id="currency"><option>Euro<option>Dollar<option>Pound<option>Yen</select>
      <div id="actions">
        <button class="action" id="approve">Approve</button> <button class="action" id="reject">Reject</button>
      </div>
      <div><button class="action" id="pay">Pay $130</button> <button id="outline">Details</button></div>
      <button id="plain" title="Keeps a draft">Save draft</button>
    </form>
    <div id="list">${Array.from({ length: 60 }, (_, n) => row(n + 1)).join("")}</div>
  </main>
  <footer><progress id="progress" max="100" value="10"></progress><div id="spinner"></div></footer>
  <dialog id="ask"><p>Delete every invoice?</p><button>Delete</button> <button>Keep</button></dialog>
  <div id="corner"></div>`;
