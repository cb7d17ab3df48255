"""Find the expression files among the paths that a user gives, and name their samples."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tumorlens.errors import InputError
from tumorlens.formats.limits import MAX_SAMPLES, check_limit

logger = logging.getLogger(__name__)

_EXTENSION = r"\.(csv|tsv|txt|tab|gct|cct|sf|counts?|results|normalized_results|xlsx?|parquet|pq|h5ad)"
_DATA = re.compile(rf".*{_EXTENSION}(\.gz)?|[^.]+\.gz", re.IGNORECASE)
# What pipelines and portals leave beside the expression files.
_BESIDE = re.compile(
    r"(.*[._-])?(manifest|readme|annotations?|sample_?sheet|labels?|metadata|clinical|tx2gene"
    r"|t2g|md5sums?|sj\.out)([._-].*)?|samples\..*|meta_.*|log\..*|~\$.*",
    re.IGNORECASE,
)
_SKIPPED_FOLDERS = {"logs", "aux_info", "libParams", "__MACOSX"}
# A transcript-level file is passed over when its gene-level twin is there.
_TWINS = {"isoforms.results": "genes.results", "quant.sf": "quant.genes.sf"}
_TOOL_SUFFIX = re.compile(
    r"(\.rna_seq\.(augmented_)?star_gene_counts|[._]?ReadsPerGene\.out|\.htseq|\.FPKM(-UQ)?"
    r"|(\.rsem)?\.(genes|isoforms)|(^|[._])(quant(\.genes)?|abundance))?"
    rf"({_EXTENSION})*(\.gz)?$",
    re.IGNORECASE,
)


def find_files(paths: Iterable[Path]) -> list[Path]:
    """Files as given, and the expression files anywhere below each folder, in name order."""
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        files += _files_below(path) if path.is_dir() else [path]
    if not files:
        raise InputError("No expression file was given. Give a matrix, or files of one sample.")
    check_limit("The input", len(files), MAX_SAMPLES, "files")
    return files


def name_samples(files: list[Path]) -> list[str]:
    """A name for each file's sample: its own without extensions, or else the nearest folder's."""
    options = []
    for file in files:
        own = _TOOL_SUFFIX.sub("", file.name, count=1)
        options.append([own, *(folder.name for folder in file.absolute().parents)])
    names = [""] * len(files)
    waiting = list(range(len(files)))
    for depth in range(4):
        tried = {at: options[at][min(depth, len(options[at]) - 1)] for at in waiting}
        times = Counter(tried.values())
        for at, name in tried.items():
            names[at] = name if times[name] == 1 else ""
        waiting = [at for at in waiting if not names[at]]
    # What still collides is reported later as a duplicate id.
    return [name or own[0] or file.name for name, own, file in zip(names, options, files, strict=True)]


def _files_below(folder: Path) -> list[Path]:
    files, passed = [], []
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        if file.is_dir() or any(part[0] == "." or part in _SKIPPED_FOLDERS for part in parts):
            continue
        if _DATA.fullmatch(file.name) and not _BESIDE.fullmatch(file.name) and not _has_twin(file):
            files.append(file)
        else:
            passed.append(file.name)
    if not files:
        raise InputError(
            f"{folder} holds no expression file. Expected files such as .tsv, .csv, .txt, "
            ".genes.results, quant.sf or ReadsPerGene.out.tab, gzipped or not."
        )
    if passed:
        shown = ", ".join(list(dict.fromkeys(passed))[:5])
        logger.info("Passed over %d other files in %s, such as %s.", len(passed), folder, shown)
    return files


def _has_twin(file: Path) -> bool:
    return any(
        fine in file.name and file.with_name(file.name.replace(fine, coarse)).exists()
        for fine, coarse in _TWINS.items()
    )
