"""Prints trec_eval's metrics at 10 for `LISTS.csv TRUTH.csv`, under pocketrec's keys."""

import csv
import json
import sys
from collections import defaultdict
from statistics import mean

import pytrec_eval

# Its MAP divides by all relevant items and ours by min(10, that), so the two agree for short truths.
MEASURES = {
    "ndcg@10": "ndcg_cut_10",
    "recall@10": "recall_10",
    "precision@10": "P_10",
    "hr@10": "success_10",
    "map@10": "map_cut_10",
    "mrr@10": "recip_rank",
}


def main(lists_path: str, truth_path: str) -> None:
    lists: dict[str, dict[str, float]] = defaultdict(dict)
    truth: dict[str, dict[str, int]] = defaultdict(dict)
    with open(lists_path) as file:
        for row in csv.DictReader(file):
            lists[row["user"]][row["item"]] = -float(row["rank"])
    with open(truth_path) as file:
        for row in csv.DictReader(file):
            truth[row["user"]][row["item"]] = 1
    users = pytrec_eval.RelevanceEvaluator(truth, set(MEASURES.values())).evaluate(lists).values()
    print(json.dumps({key: mean(user[name] for user in users) for key, name in MEASURES.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
