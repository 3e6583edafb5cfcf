# Untried: see docs/running.md.
FROM python:3.11-slim
WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu "$(grep '^torch==' requirements.txt)"
COPY . .
RUN pip install --no-cache-dir --constraint requirements.txt ".[postgres]" \
    && useradd --create-home monitor \
    && install -d -o monitor -m 700 /data /home/monitor/.cache
USER monitor
WORKDIR /data
HEALTHCHECK --start-period=10m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz')"]
ENTRYPOINT ["monitor"]
CMD ["run"]
