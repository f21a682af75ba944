from ittsdemo.cli import run

run()
