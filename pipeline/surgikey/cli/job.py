"""The process in which a sweep's jobs run. It writes their logs as a command writes its progress."""

import signal

if __name__ == "__main__":
    # Ctrl-C reaches every process in the terminal. The sweep ends this one, in good order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    from surgikey.cli.display import ConsoleProgress
    from surgikey.study.job_process import serve

    serve(ConsoleProgress)
