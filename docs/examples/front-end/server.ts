// A front end's server. It keeps the linkcast key to itself, and gives browsers three routes of its own:
//
//   GET  /suggestions?from=SFO        where to fly next
//   POST /flights?from=SFO&to=OAK     count a flight, then suggest again
//   POST /token                       a token with which the page calls linkcast itself, as browser.ts does

import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import createClient from "openapi-fetch";

import type { Session } from "./browser.ts";
import type { components, paths } from "./linkcast.d.ts";

const { LINKCAST_URL = "http://127.0.0.1:8000", LINKCAST_KEY, PORT = "3000" } = process.env;
const linkcast = createClient<paths>({
  baseUrl: LINKCAST_URL,
  headers: LINKCAST_KEY ? { Authorization: `Bearer ${LINKCAST_KEY}` } : {},
});

type Reply = [status: number, body: unknown];

const refused = (problem: components["schemas"]["Problem"]): Reply => [
  problem.status === 422 ? 400 : 502,
  { error: problem.title },
];

async function suggest(node: string, min_revision?: number): Promise<Reply> {
  const { data, error } = await linkcast.POST("/v1/recommendations", { body: { node, k: 3, min_revision } });
  if (error) return refused(error);
  return [200, data.items.map((item) => ({ id: item.candidate, name: item.label, flights: item.weight }))];
}

async function countFlight(source: string, target: string): Promise<Reply> {
  const { data, error } = await linkcast.POST("/v1/edges/increment", {
    params: { header: { "Idempotency-Key": randomUUID() } },
    body: { edges: [{ source, target }] },
  });
  // With the write's revision, the list reflects it whichever replica answers.
  return error ? refused(error) : suggest(source, data.revision);
}

// A real site takes this from its own login, and never from anything that the page could choose.
const signedInNode = () => "SFO";

async function issueToken(): Promise<Reply> {
  const node = signedInNode();
  const { data, error } = await linkcast.POST("/v1/tokens", { body: { node, expires_in: 900 } });
  return error ? refused(error) : [200, { linkcast: LINKCAST_URL, node, token: data.token } satisfies Session];
}

async function route(method: string | undefined, address: string): Promise<Reply> {
  const { pathname, searchParams } = new URL(address, "http://localhost");
  const [from, to] = [searchParams.get("from") ?? "", searchParams.get("to") ?? ""];
  if (method === "GET" && pathname === "/suggestions") return suggest(from);
  if (method === "POST" && pathname === "/flights") return countFlight(from, to);
  if (method === "POST" && pathname === "/token") return issueToken();
  return [404, { error: "Not Found" }];
}

const server = createServer(async (request, response) => {
  const [status, body] = await route(request.method, request.url ?? "/").catch((error): Reply => {
    console.error(error);
    return [502, { error: "Bad Gateway" }];
  });
  response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
});
server.listen(Number(PORT), "127.0.0.1", () => {
  console.log(`Listening at http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
