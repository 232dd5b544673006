"""Answer a review's questions from the truth, and print F1 after 0, 25, 100 and 400 answers."""

import random
import sys
import time
from statistics import mean

import polars as pl
from common import Dataset, make_parser, open_datasets, print_header, print_row, read_csv

import onefold

GOAL_AT = 100


def true_entities(dataset: Dataset) -> list[str]:
    """For each row. One that the truth leaves out is alone."""
    rows = pl.concat(read_csv(path, ["id"]) for path in dataset.inputs)
    rows = rows.join(read_csv(dataset.truth), on="id", how="left", maintain_order="left")
    return rows["entity"].fill_null("alone " + rows["id"]).to_list()


def answer(review: onefold.Review, truth: list[str], wrong: float, dice: random.Random, audit: bool) -> bool:
    """Give one answer. False if nothing was left to ask."""
    if not (question := review.next(audit=audit)):
        review.refit()
        if not (question := review.next(audit=audit)):
            return False
    same = (truth[question.a] == truth[question.b]) != (dice.random() < wrong)
    try:
        review.answer(question, "same" if same else "different")
    except onefold.LabelError:  # it contradicts an earlier mistake
        review.answer(question, "unsure")
    return True


def curve(dataset: Dataset, stops: list[int], wrong: float, every: int, seed: int) -> list[float]:
    review = onefold.review(*dataset.inputs, link=dataset.task == "link")
    truth, dice, scores = true_entities(dataset), random.Random(seed), []
    for given in range(max(stops) + 1):
        if given in stops:
            scores.append(dataset.score(review.result.records).f1)
        if given % every == 0:
            review.refit()
        answer(review, truth, wrong, dice, audit=False)
    return scores


def audit_cells(dataset: Dataset, answers: int) -> list[str]:
    review, truth = onefold.review(*dataset.inputs, link=dataset.task == "link"), true_entities(dataset)
    scores = dataset.score(review.result.records)
    for _ in range(answers):
        answer(review, truth, 0, random.Random(0), audit=True)
    found = review.audit
    return [
        f"{scores.precision:.3f}",
        str(found and found.precision),
        f"{scores.recall:.3f}",
        str(found and found.recall),
    ]


def main(arguments: list[str] | None = None) -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--answers", type=int, nargs="+", default=[25, GOAL_AT, 400])
    parser.add_argument("--wrong", type=float, default=0.0, help="the share of answers that are wrong")
    parser.add_argument("--every", type=int, default=5, help="answers between refits")
    parser.add_argument("--seed", type=int, default=0, help="chooses the wrong answers")
    parser.add_argument(
        "--audit", type=int, metavar="N", help="instead, audit N pairs beside the true scores"
    )
    options = parser.parse_args(arguments)
    datasets = open_datasets(parser, options.folders)
    if options.audit:
        print_header(["Set", "Precision", "By audit", "Recall", "By audit"])
        for dataset in datasets:
            print_row([dataset.name, *audit_cells(dataset, options.audit)])
        return 0
    stops = sorted({0, GOAL_AT, *options.answers})
    print_header(["Set", *map(str, stops), f"Error removed at {GOAL_AT}", "CPU seconds"])
    removed = []
    for dataset in datasets:
        start = time.process_time()
        scores = curve(dataset, stops, options.wrong, options.every, options.seed)
        removed.append((scores[stops.index(GOAL_AT)] - scores[0]) / max(1 - scores[0], 1e-9))
        cells = [f"{score:.4f}" for score in scores]
        print_row([dataset.name, *cells, f"{removed[-1]:.0%}", f"{time.process_time() - start:.0f}"])
    print(f"\nOn average, {GOAL_AT} answers remove {mean(removed):.1%} of the error.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
