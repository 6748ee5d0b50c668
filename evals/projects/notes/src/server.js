import { createServer } from "node:http";
import { page } from "./page.js";
import { load } from "./store.js";

createServer((request, response) => {
  response.setHeader("content-type", "text/html");
  response.end(page(load()));
}).listen(process.env.PORT ?? 3000, "127.0.0.1");
