import { readFileSync, writeFileSync } from "node:fs";

export const load = () => JSON.parse(readFileSync(process.env.NOTES_FILE, "utf8"));
export const save = (notes) => writeFileSync(process.env.NOTES_FILE, JSON.stringify(notes));
