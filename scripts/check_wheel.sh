#!/usr/bin/env bash
# Install linkcast outside the checkout, run `linkcast demo`, and get both kinds of prediction from it.
#
#   scripts/check_wheel.sh          from a wheel built here
#   scripts/check_wheel.sh URL      from anything else that pip installs, such as a git URL
#
# The dependencies are borrowed from $PYTHON, by default the checkout's .venv, to spare a second PyTorch.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-$checkout/.venv/bin/python}
scratch=$(mktemp -d)
demo=
trap '[ -z "$demo" ] || { kill "$demo" && wait "$demo"; } 2>/dev/null || true; rm -rf "$scratch"' EXIT
cd "$scratch"

if [ $# -eq 0 ]; then
    "$python" -m build --outdir dist "$checkout" >build.log 2>&1 || { cat build.log; exit 1; }
    set -- dist/*.whl
fi
"$python" -m venv --without-pip venv
"$python" -m pip --quiet --python venv/bin/python install --no-deps "$1"
packages='import sysconfig; print(sysconfig.get_path("purelib"))'
"$python" -c "$packages" >"$(venv/bin/python -c "$packages")/borrowed.pth"
venv/bin/python -c 'import sys, linkcast, linkcast_service
assert all(package.__file__.startswith(sys.prefix) for package in (linkcast, linkcast_service))
from linkcast_service.cli.demo import DATA, DEMOS
assert all(demo.edges.exists() and demo.nodes.exists() for demo in DEMOS.values())
assert (DATA / "films" / "LICENSE").exists()'

port=$(venv/bin/python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
# The demo must keep away from a deployment that the environment names.
LINKCAST_HOME=$scratch/mine LINKCAST_DATABASE_URL=sqlite:///$scratch/mine/mine.db \
    venv/bin/linkcast demo --port "$port" >demo.log 2>&1 &
demo=$!
until grep -q 'is ready at' demo.log; do
    if ! kill -0 "$demo" 2>/dev/null || [ $SECONDS -gt 600 ]; then
        cat demo.log
        exit 1
    fi
    sleep 1
done

venv/bin/python - "http://127.0.0.1:$port" <<'PYTHON'
import pathlib, sys, httpx

with httpx.Client(base_url=sys.argv[1], trust_env=False, timeout=60) as client:
    client.get("/docs").raise_for_status()
    client.get("/").raise_for_status()
    for route, model in (("score", "mlink"), ("weight", "model-s")):
        reply = client.post(f"/v1/links/{route}", json={"pairs": [{"source": "SFO", "target": "MSY"}]}).json()
        print(reply)
        assert reply["model"]["name"] == model and reply["results"][0][route] > 0
assert not pathlib.Path("mine").exists()
PYTHON
echo "The installed demo answers."
