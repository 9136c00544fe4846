"""The state of each search, as Parquet. It only saves time, so one that cannot be read starts afresh."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from labgen_ray.combination.search import Finding, Findings
from labgen_ray.storage.location import Location
from labgen_ray.storage.tables import read_table, write_table

KIND, FORMAT_VERSION = "search", 1


@dataclass(frozen=True)
class JournalFolder:
    folder: Location

    def load(self, search: str) -> Findings:
        try:
            table, header = read_table(self.folder / f"{search}.parquet", KIND, FORMAT_VERSION)
        except OSError, ValueError:
            return Findings()
        findings = Findings(batches=set(header["batches"]))
        for row in table.to_pylist():
            leaders = list(zip(row["f1"], map(tuple, row["selections"]), strict=True))
            upper, lower = (np.reshape(row[edge], (-1, 2)) for edge in ("upper", "lower"))
            findings.strategies[row["strategy"], row["size"]] = Finding(leaders, upper, lower)
            findings.unions[row["size"]] = np.array(row["union"])
        return findings

    def save(self, search: str, findings: Findings) -> None:
        rows = [
            {
                "strategy": strategy,
                "size": size,
                "f1": [f1 for f1, _ in finding.leaders],
                "selections": [selection for _, selection in finding.leaders],
                "upper": finding.upper.ravel(),
                "lower": finding.lower.ravel(),
                "union": findings.unions[size],
            }
            for (strategy, size), finding in findings.strategies.items()
        ]
        file = self.folder / f"{search}.parquet"
        write_table(file, pa.Table.from_pylist(rows), KIND, FORMAT_VERSION, batches=sorted(findings.batches))
