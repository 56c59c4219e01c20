from contextual_bench.cli import main

main(prog_name="contextual-bench")
