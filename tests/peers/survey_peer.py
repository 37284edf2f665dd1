"""What a user would write with NumPy and POT. The other end is tests/src/bench/survey."""

from collections.abc import Callable

import numpy as np
import ot
from scipy.spatial.distance import cdist

from plumbing import Message, best_seconds, read_cloud, serve

Work = Callable[[], float]


def projection(request: Message) -> Work:
    """In single precision, as cloudgap's."""
    (x, a), (y, b) = read_cloud(request["a"]), read_cloud(request["b"])
    first, second, centre = (np.array(v, np.float32) for v in (x, y, request["centre"]))
    weights = np.array(request["map"], np.float32).reshape(len(centre), -1)

    def project() -> float:
        _ = (first - centre) @ weights
        return 0.0

    def distance() -> float:
        costs = cdist((first - centre) @ weights, (second - centre) @ weights, "sqeuclidean")
        return float(ot.emd2(a, b, costs) ** 0.5)

    return project if request["task"] == "Project" else distance


def prepare(request: Message) -> Work:
    """Crops to a range, trims the farthest 2%, and centres."""
    given, masses = (part.astype(np.float32) for part in read_cloud(request["a"]))
    weighted = bool(request["a"]["weights"])

    def work() -> float:
        squares = np.einsum("ij,ij->i", given[:, :3], given[:, :3])
        near = (squares >= 0.1**2) & (squares <= 8**2)
        points = given[near]
        offsets = points[:, :3] - np.median(points[:, :3], axis=0)
        squares = np.einsum("ij,ij->i", offsets, offsets)
        last = len(points) - int(0.02 * len(points)) - 1
        kept = squares <= np.partition(squares, last)[last]
        points = points[kept]
        points -= np.average(points, axis=0, weights=masses[near][kept] if weighted else None)
        return len(points)

    return work


def search(request: Message) -> Work:
    x, a = read_cloud(request["a"])
    references = [read_cloud(reference) for reference in request["references"]]
    return lambda: min(float(ot.emd2(a, b, cdist(x, y))) for y, b in references)


def answer(request: Message) -> Message:
    tasks = {"Project": projection, "Gpw": projection, "Prepare": prepare, "Search": search}
    work = tasks[request["task"]](request)
    return {"answer": work(), "seconds": best_seconds(work)}


serve(answer)
