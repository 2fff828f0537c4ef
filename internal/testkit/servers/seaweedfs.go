package servers

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// S3Secret opens a SeaweedFS's bucket.
const S3Secret = "not-for-logs"

// SeaweedFS is a SeaweedFS server with its S3 gateway, and one bucket.
type SeaweedFS struct {
	*Process
	Address string
	Client  *minio.Client
}

// StartSeaweedFS starts one in dir, and waits until its bucket takes a file.
func StartSeaweedFS(dir string) (*SeaweedFS, error) {
	if _, err := exec.LookPath("weed"); err != nil {
		return nil, fmt.Errorf("weed is %w", ErrNotInstalled)
	}
	keys := filepath.Join(dir, "s3.json")
	const identities = `{"identities": [{"name": "test", "credentials": [{"accessKey": "test", "secretKey": "` + S3Secret + `"}], "actions": ["Admin", "Read", "Write", "List"]}]}`
	if err := os.WriteFile(keys, []byte(identities), 0o600); err != nil {
		return nil, err
	}
	command := []string{
		"weed", "-logtostderr", "server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3", "-s3.ip.bind=127.0.0.1", "-s3.config=" + keys, "-s3.port.iceberg=0",
		"-master.telemetry=false", "-master.volumeSizeLimitMB=128", "-master.electionTimeout=1s", "-volume.max=30", "-volume.minFreeSpace=0",
	}
	s := &SeaweedFS{}
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port"} {
		address, err := FreeAddress()
		if err != nil {
			return nil, err
		}
		_, port, _ := net.SplitHostPort(address)
		command, s.Address = append(command, "-"+flag+"="+port), address
	}
	var err error
	if s.Client, err = minio.New(s.Address, &minio.Options{Creds: credentials.NewStaticV4("test", S3Secret, ""), MaxRetries: 1}); err != nil {
		return nil, err
	}
	if s.Process, err = Start(filepath.Join(dir, "log"), command...); err != nil {
		return nil, err
	}
	err = s.Await(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
		defer cancel()
		_ = s.Client.MakeBucket(ctx, "shorthop", minio.MakeBucketOptions{}) // an earlier try may have made it
		_, err := s.Client.PutObject(ctx, "shorthop", "ready", strings.NewReader("yes"), 3, minio.PutObjectOptions{})
		return err
	})
	if err != nil {
		s.Kill()
	}
	return s, err
}

// URL is the --storage-url of a folder in the bucket.
func (s *SeaweedFS) URL(prefix string) string {
	return "s3://test:" + S3Secret + "@shorthop/" + prefix + "?endpoint=http://" + s.Address
}
