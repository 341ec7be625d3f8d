"""The least that is a complete adapter: the percentile interval of a mean."""

import json
import random
import statistics
import sys

for line in sys.stdin:
    request = json.loads(line)
    asked = (request["op"], request.get("statistic"), request.get("method"))
    reply = {"unsupported": True}
    if asked == ("bootstrap", "mean", "percentile"):
        data, count, rng = request["data"], request["n_resamples"], random.Random(request["seed"])
        try:
            means = sorted(statistics.fmean(rng.choices(data, k=len(data))) for _ in range(count))
            rank = int(count * (1 - request["level"]) / 2)
            reply = {"low": means[rank], "high": means[-1 - rank]}
        except Exception as error:
            reply = {"error": str(error)}
    print(json.dumps(reply), flush=True)
