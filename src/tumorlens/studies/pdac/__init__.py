"""The PDAC subtyping study: cohorts, the nested benchmark, external validation and its report."""
