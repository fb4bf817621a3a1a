from shakeup.cli import main

main(prog_name="shakeup")
