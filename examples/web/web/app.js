const form = document.querySelector("form");
const status = document.querySelector("[role=status]");

function mountList(items) {
  const rows = items.map((title, index) => {
    const row = document.createElement("li");
    row.innerHTML = "<span></span> <button>Remove</button>";
    row.firstChild.textContent = title;
    row.lastChild.onclick = () => send("DELETE", `/api/items/${index}`, null, `Removed ${title}`);
    return row;
  });
  document.querySelector("ul").replaceChildren(...rows);
}

function mountTotal(items) {
  document.querySelector("footer").textContent = `${items.length} to buy`;
}

async function send(method, path, body, message) {
  let answer;
  try {
    const response = await fetch(path, { method, body: body && JSON.stringify(body) });
    answer = await response.json();
  } catch {
    status.textContent = "The list is out of reach. Try again.";
    return;
  }
  status.textContent = answer.error ?? message;
  mountList(answer.items);
  mountTotal(answer.items);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const title = form.elements.title.value;
  form.reset();
  send("POST", "/api/items", { title }, `Added ${title}`);
});

send("GET", "/api/items", null, "");
