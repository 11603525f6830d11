from wrackline.cli import main

main(prog_name="wrackline")
