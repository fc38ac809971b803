import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A server on loopback. `answer` gives `{ status, headers, body }`, or nothing to leave the request hanging. */
export const server = async (answer, port = 0) => {
  const requests = [];
  const listener = createServer(async (incoming, outgoing) => {
    const request = {
      method: incoming.method,
      path: incoming.url,
      headers: incoming.headers,
      body: await text(incoming),
    };
    requests.push(request);
    const given = await answer(request);
    if (!given) return;
    const { status = 200, headers = {}, body = "" } = given;
    outgoing
      .writeHead(status, headers)
      .end(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  await once(listener.listen(port, "127.0.0.1"), "listening");
  const close = () => {
    listener.close();
    listener.closeAllConnections();
  };
  onTestFinished(close);
  const host = `127.0.0.1:${listener.address().port}`;
  return { url: `http://${host}`, host, port: listener.address().port, requests, close };
};
