const escape = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export const page = (notes) => `<h1>Notes</h1><ul>${notes.map((note) => `<li>${escape(note)}</li>`).join("")}</ul>`;
