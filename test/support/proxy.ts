import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { onTestFinished } from "./concurrent.ts";

export const listening = async (server) => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
};

export const splice = (socket, port) => pipeline(socket, connect(port, "127.0.0.1"), socket, () => {});

/** A proxy that notes what it is asked for, and sends it all to one loopback port. */
export const proxyTo = async (port) => {
  const asked = [];
  const server = createServer((incoming, outgoing) => {
    const { method, url, headers } = incoming;
    asked.push({ method, url, headers });
    const onward = request({ host: "127.0.0.1", port, method, path: url, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward);
  }).on("connect", ({ method, url, headers }, socket) => {
    asked.push({ method, url, headers });
    socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    splice(socket, port);
  });
  return { asked, address: `127.0.0.1:${await listening(server)}` };
};
