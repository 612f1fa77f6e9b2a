// What runs in a page. It has no key: it asks its own server for a token, and then calls linkcast itself.
// linkcast needs the page's origin in LINKCAST_CORS_ORIGINS.

import type { components } from "./linkcast.d.ts";

type Schemas = components["schemas"];
export type Session = { linkcast: string; node: string; token: string };

export async function connect(tokenAddress: string) {
  const signIn = async (): Promise<Session> => read(await fetch(tokenAddress, { method: "POST" }));
  let session = await signIn();
  let min_revision: number | undefined; // of this page's last write

  async function post<Reply>(path: string, body: unknown, headers = {}): Promise<Reply> {
    const send = () =>
      fetch(session.linkcast + path, {
        method: "POST",
        headers: { ...headers, Authorization: `Bearer ${session.token}`, "Content-Type": "application/json" },
        body: JSON.stringify(body),
      });
    const reply = await send();
    if (reply.status !== 401) return read(reply);
    session = await signIn(); // the token has expired
    return read(await send());
  }

  return {
    async suggestions() {
      const body: Schemas["RecommendationsRequest"] = { node: session.node, k: 3, min_revision };
      return (await post<Schemas["Recommendations"]>("/v1/recommendations", body)).items;
    },
    async notInterested(target: string) {
      const body: Schemas["IncrementsRequest"] = { edges: [{ source: session.node, target, type: "dismiss" }] };
      const once = { "Idempotency-Key": crypto.randomUUID() };
      min_revision = (await post<Schemas["Written"]>("/v1/edges/increment", body, once)).revision;
    },
  };
}

async function read<Reply>(reply: Response): Promise<Reply> {
  if (!reply.ok) throw new Error(`${reply.url} answered ${reply.status}: ${await reply.text()}`);
  return reply.json();
}
