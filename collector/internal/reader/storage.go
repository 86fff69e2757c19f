package reader

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/efs"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"stackdiag/diagnose/fact"
)

var storageReaders = []reader{
	each(fact.MountTargetWithID, readMountTarget),
	each(fact.BucketHasContents, readBucket),
	each(fact.RepositoryHasImages, readRepository),
}

func readMountTarget(ctx context.Context, c *Clients, id string) (*fact.MountTarget, error) {
	out, err := orEmpty(c.efs().DescribeMountTargets(ctx, &efs.DescribeMountTargetsInput{MountTargetId: &id}))
	if len(out.MountTargets) == 0 {
		return nil, cmp.Or(absentIf(err, "MountTargetNotFound"), errEmptyReply)
	}
	return &fact.MountTarget{FileSystem: idOf(out.MountTargets[0].FileSystemId)}, nil
}

func readBucket(ctx context.Context, c *Clients, bucket string) (bool, error) {
	out, err := orEmpty(c.s3().ListObjectVersions(ctx, &s3.ListObjectVersionsInput{Bucket: &bucket, MaxKeys: aws.Int32(1)}))
	return len(out.Versions)+len(out.DeleteMarkers) > 0 || aws.ToBool(out.IsTruncated), absentIf(err, "NoSuchBucket")
}

func readRepository(ctx context.Context, c *Clients, repository string) (bool, error) {
	out, err := orEmpty(c.ecr().ListImages(ctx, &ecr.ListImagesInput{RepositoryName: &repository, MaxResults: aws.Int32(1)}))
	if err == nil && out.ImageIds == nil {
		return false, errEmptyReply // An empty repository has an empty list.
	}
	return len(out.ImageIds) > 0 || out.NextToken != nil, absentIf(err, "RepositoryNotFoundException")
}
