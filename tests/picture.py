"""The command line of scripts/picture."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import lab
from harness.browser import Browser
from harness.program import ROOT, UNSKEW

PICTURE = ROOT / "docs" / "diagnose.png"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/picture")
    parser.add_argument("server", nargs="?", choices=lab.SERVERS, default=lab.SERVERS[0])
    name = parser.parse_args().server
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "customers.sql").write_text(
            f"{lab.wide.SET_DAY};\nCREATE TABLE customers AS\n{lab.wide.QUERY};\n"
        )
        with lab.Server.start(name, small_data=True) as server:
            lab.wide.load_tables(server)
            flags = ["--url", server.url(), "--reducers", "64", "--html", "page.html"]
            subprocess.run([UNSKEW, "diagnose", *flags, "customers.sql"], cwd=folder, check=True)
        with Browser() as browser:
            browser.open(Path(folder, "page.html"))
            PICTURE.write_bytes(browser.picture(down_to="figure"))
    print(f"\nWrote {PICTURE}")


if __name__ == "__main__":
    main()
