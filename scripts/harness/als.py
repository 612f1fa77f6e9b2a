"""The rival for lists: implicit's ALS, with ids in and ids out. As a script, it serves a fitted one behind FastAPI."""

import pickle
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import orjson
import typer
import uvicorn
from fastapi import Body, FastAPI, Response
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

FACTORS = 64


class Als:
    def __init__(self, links: Any, sources: list[str], targets: list[str]) -> None:
        self.links = sparse.csr_matrix(links.astype(bool), dtype=np.float32)
        self.rows, self.targets = {id: row for row, id in enumerate(sources)}, targets
        # How well it is fitted does not change how long a list takes.
        self.model = AlternatingLeastSquares(FACTORS, iterations=1, random_state=0)
        self.model.fit(self.links, show_progress=False)

    def recommend(self, node: str) -> list[dict[str, Any]]:
        """Ten nodes that it does not link to yet."""
        row = self.rows[node]
        columns, scores = self.model.recommend(row, self.links[row], N=10)
        ranked = zip(columns.tolist(), scores.tolist(), strict=True)
        return [{"candidate": self.targets[column], "score": score} for column, score in ranked]


def serve(fitted: Path, port: Annotated[int, typer.Option()]) -> None:
    """At its best: on the event loop, with no access log and no validation of replies."""
    als, app = pickle.loads(fitted.read_bytes()), FastAPI()

    @app.post("/v1/recommendations")
    async def recommend(node: Annotated[str, Body(embed=True)]) -> Response:
        return Response(orjson.dumps({"items": als.recommend(node)}), media_type="application/json")

    with threadpool_limits(1):
        uvicorn.run(app, host="127.0.0.1", port=port, access_log=False)


if __name__ == "__main__":
    typer.run(serve)
