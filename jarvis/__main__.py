from jarvis.cli import main

main()
