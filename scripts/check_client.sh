#!/usr/bin/env bash
# Generate a TypeScript client from a server's OpenAPI document, type-check the example of a front end against it, run
# that example, and check its replies. Needs Node.js 26, and npm's registry.
#
# $LINKCAST is the command to test, by default the one in the checkout's .venv.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
linkcast=${LINKCAST:-$checkout/.venv/bin/linkcast}
scratch=$(mktemp -d)
started=()
trap '{ kill "${started[@]}"; wait; } 2>/dev/null || true; rm -rf "$scratch"' EXIT
cp "$checkout"/docs/examples/front-end/{package.json,server.ts,browser.ts} "$scratch"
cd "$scratch"

# Start a server, and wait until its log has the given words.
start() {
    local log=$1 words=$2
    : >"$log"
    "${@:3}" >"$log" 2>&1 &
    started+=($!)
    until grep -q "$words" "$log"; do
        if ! kill -0 $! 2>/dev/null || [ $SECONDS -gt 900 ]; then
            cat "$log"
            exit 1
        fi
        sleep 1
    done
}

npm install --no-audit --no-fund --ignore-scripts --loglevel error
port=$(node -e 'const probe = net.createServer().listen(0, "127.0.0.1", () => {
    process.stdout.write(String(probe.address().port));
    probe.close();
})')
unset "${!LINKCAST_@}" # which may name a real database
export LINKCAST_URL=http://127.0.0.1:$port LINKCAST_KEY=key-$RANDOM-$RANDOM
flights=$checkout/app/linkcast_service/demo_data
"$linkcast" import "$flights/routes.csv" --kind directed --nodes "$flights/airports.csv"
"$linkcast" train --model mean
start linkcast.log 'Ready' env LINKCAST_{READ,WRITE}_KEYS="$LINKCAST_KEY" "$linkcast" serve --port "$port"
npm run --silent generate
npm run --silent check

# Types that allowed anything would also pass, so a wrong type in a request and a misspelt field of a reply must fail.
sed 's/k: 3/k: "3"/; s/item\.candidate/item.candidat/' server.ts >slip.ts
faults=$(npm run --silent check -- slip.ts || true)
for fault in "'string' is not assignable to type 'number'" "'candidat' does not exist"; do
    grep -qF "$fault" <<<"$faults" || { echo "The compiler did not say $fault, but: $faults" >&2; exit 1; }
done

start server.log 'Listening at' env PORT=0 node server.ts
node --input-type=module - "$(grep -o 'http://.*' server.log)" <<'JAVASCRIPT'
import assert from "node:assert/strict";
import { connect } from "./browser.ts";

async function call(method, path, status = 200) {
  const reply = await fetch(process.argv[2] + path, { method });
  assert.equal(reply.status, status);
  return reply.json();
}

const before = await call("GET", "/suggestions?from=SFO");
console.log(before);
assert.equal(before.length, 3);
assert(before.every(({ id, name, flights }) => /^[A-Z]{3}$/.test(id) && name && flights > 0));
const after = await call("POST", `/flights?from=SFO&to=${before[0].id}`);
assert(after.length === 3 && after.every(({ id }) => id !== before[0].id), "a linked node is still suggested");
assert.match((await call("POST", "/flights?from=SFO", 400)).error, /^Unprocessable/);

const page = await connect(`${process.argv[2]}/token`);
const [first] = await page.suggestions();
assert.equal(first.candidate, after[0].id);
await page.notInterested(first.candidate);
assert((await page.suggestions()).every(({ candidate }) => candidate !== first.candidate), "a dismissal was ignored");
const { linkcast, token } = await call("POST", "/token");
const headers = { Authorization: `Bearer ${token}` };
assert.equal((await fetch(`${linkcast}/v1/recommendations?node=OAK`, { headers })).status, 403);
JAVASCRIPT
echo "The generated client type-checks and answers."
